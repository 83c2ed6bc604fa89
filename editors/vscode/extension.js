// Registers `npuviz dap` as a debugger. All that it shows comes from that process.
const fs = require("node:fs");
const path = require("node:path");
const vscode = require("vscode");
const { panelsOfSessions } = require("./panels.js");

function adapter({ workspaceFolder, configuration }) {
  const command = vscode.workspace.getConfiguration("npuviz", workspaceFolder).get("path");
  const cwd = workspaceFolder?.uri.fsPath ?? path.dirname(configuration.program);
  const folders = command === path.basename(command) ? (process.env.PATH ?? "").split(path.delimiter) : [cwd];
  const files = folders.map((folder) => path.resolve(folder, command));
  const found = files
    .flatMap((file) => [file, `${file}.exe`])
    .find((file) => fs.statSync(file, { throwIfNoEntry: false })?.isFile());
  // VS Code would end the session, and say nothing.
  if (!found) throw new Error(`There is no command "${command}". Give the path of npuviz in the setting npuviz.path.`);
  return new vscode.DebugAdapterExecutable(found, ["dap"], { cwd });
}

// With no launch.json, F5 debugs the file on show, and asks for its arguments.
async function forFileOnShow(memory) {
  const document = vscode.window.activeTextEditor?.document;
  if (!document || document.isUntitled) {
    vscode.window.showErrorMessage("Open a kernel's saved file to debug it with npuviz.");
    return undefined;
  }
  const program = document.uri.fsPath;
  const args = await vscode.window.showInputBox({
    title: `Arguments of ${path.basename(program)}`,
    prompt: "The words that follow the file in `npuviz check`",
    placeHolder: "float16:8192 x.npy 8192 --block-dim 2",
    value: memory.get(program),
    ignoreFocusOut: true,
  });
  if (args === undefined) return undefined;
  await memory.update(program, args);
  return { type: "npuviz", request: "launch", name: path.basename(program), program, args, stopOnEntry: true };
}

function onThread(request) {
  const item = vscode.debug.activeStackItem;
  if (item?.session.type === "npuviz") return item.session.customRequest(request, { threadId: item.threadId });
}

function activate({ subscriptions, workspaceState }) {
  const { commands, debug } = vscode;
  const panels = panelsOfSessions();
  const isOurs = (session) => session?.type === "npuviz";

  subscriptions.push(
    debug.registerDebugAdapterDescriptorFactory("npuviz", { createDebugAdapterDescriptor: adapter }),
    debug.registerDebugConfigurationProvider("npuviz", {
      async resolveDebugConfiguration(_, given) {
        if (given.request) return given;
        const made = await forFileOnShow(workspaceState);
        return made && { ...given, ...made };
      },
    }),
    debug.registerDebugAdapterTrackerFactory("npuviz", {
      createDebugAdapterTracker: (session) => ({
        onDidSendMessage({ command, success }) {
          if (command === "configurationDone" && success && session.configuration.showPanels !== false)
            panels.show(session);
        },
      }),
    }),
    debug.onDidReceiveDebugSessionCustomEvent(({ session, event, body }) => {
      if (event === "npuviz/panels") panels.deliver(session, body);
    }),
    // The panels show the core that is picked in the call stack.
    debug.onDidChangeActiveStackItem(() => onThread("npuviz/showThread")),
    debug.onDidTerminateDebugSession(panels.close),
    commands.registerCommand("npuviz.showPanels", () => {
      if (isOurs(debug.activeDebugSession)) return panels.show(debug.activeDebugSession);
    }),
    commands.registerCommand("npuviz.stepBackIn", () => onThread("npuviz/stepBackIn")),
    commands.registerCommand("npuviz.stepBackOut", () => onThread("npuviz/stepBackOut")),
  );
}

module.exports = { activate };
