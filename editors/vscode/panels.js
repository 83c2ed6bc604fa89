// A webview for each session. The adapter gives the page, and this carries messages between the two.
const vscode = require("vscode");

function panelsOfSessions() {
  const open = new Map(); // by the session's id

  async function show(session) {
    if (open.has(session.id)) return open.get(session.id).reveal(undefined, true);
    const panel = vscode.window.createWebviewPanel(
      "npuviz.panels",
      "Memory and pipes",
      { viewColumn: vscode.ViewColumn.Beside, preserveFocus: true },
      { enableScripts: true, localResourceRoots: [] },
    );
    const send = (message) => session.customRequest("npuviz/panel", message);
    open.set(session.id, panel);
    panel.webview.onDidReceiveMessage(send);
    panel.onDidDispose(() => open.delete(session.id) && send({ action: "close" }));
    const { html } = await session.customRequest("npuviz/page");
    if (open.get(session.id) === panel) panel.webview.html = html;
  }

  // Panels that outlived their run would look live.
  function close(session) {
    const panel = open.get(session.id);
    open.delete(session.id);
    panel?.dispose();
  }

  return { show, close, deliver: (session, pieces) => open.get(session.id)?.webview.postMessage(pieces) };
}

module.exports = { panelsOfSessions };
