// Passes the board's commands to the server that the page came from, one at a time.

export function remote(deliver, fail) {
  const queue = [];
  let [since, isBusy] = [-1, false];

  async function drain() {
    isBusy = true;
    try {
      while (queue.length) {
        const response = await fetch(location.pathname, {
          method: "POST",
          body: JSON.stringify({ ...queue.shift(), since }),
        });
        const answer = await response.json();
        since = answer.version;
        deliver(answer.pieces);
      }
    } catch (problem) {
      queue.length = 0;
      fail(`\`npuviz view\` does not answer; start it again, and use its new address (${problem.message})`);
    }
    isBusy = false;
  }

  return (message) => {
    // Of a drag's positions, only the latest matters.
    if (message.action === "GoToCount" && queue.at(-1)?.action === "GoToCount") queue.pop();
    queue.push(message);
    if (!isBusy) drain();
  };
}
