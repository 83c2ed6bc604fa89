// Passes the board's actions to the server that the page came from, one at a time.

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
        deliver(answer);
      }
    } catch (problem) {
      queue.length = 0;
      fail(`\`npuviz view\` does not answer; start it again, and use its new address (${problem.message})`);
    }
    isBusy = false;
  }

  return (action, value) => {
    // Of a drag's positions, only the latest matters.
    if (action === "count" && queue.at(-1)?.action === action) queue.pop();
    queue.push({ action, value });
    if (!isBusy) drain();
  };
}
