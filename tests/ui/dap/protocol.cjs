// Drives `npuviz dap` with VS Code's own test client. test_protocol.py runs this in a folder that it has filled.
const assert = require("node:assert/strict");
const fs = require("node:fs");
const path = require("node:path");
const { test } = require("node:test");
const { DebugClient } = require("@vscode/debugadapter-testsupport");

const file = (name) => path.resolve(name);
const lineOf = (name, text) =>
  1 +
  fs
    .readFileSync(name, "utf8")
    .split("\n")
    .findIndex((line) => line.includes(text));

class Editor extends DebugClient {
  output = "";
  thread = 1;

  static async open(context) {
    const editor = new Editor(process.env.NPUVIZ, "dap", "npuviz", {}, true);
    editor.defaultTimeout = 120_000;
    editor.on("output", ({ body }) => (editor.output += body.output));
    await editor.start();
    context.after(() => editor.stop());
    editor.capabilities = (await editor.initializeRequest()).body;
    return editor;
  }

  // The client's own wait leaves a timer, which would keep the process alive.
  next = (event) => new Promise((resolve) => this.once(event, resolve));
  ask = async (command, fields) => (await this.send(command, fields)).body;

  async load(program, args, options = {}) {
    await Promise.all([this.next("initialized"), this.launchRequest({ program: file(program), args, ...options })]);
  }

  async move(command, fields = {}) {
    const [{ body }] = await Promise.all([
      this.next("stopped"),
      this.send(command, { threadId: this.thread, ...fields }),
    ]);
    this.thread = body.threadId;
    const { stackFrames: frames } = await this.ask("stackTrace", { threadId: this.thread });
    this.frame = frames[0].id;
    assert.equal(frames[0].column, 1);
    return { ...body, frames, line: frames[0].line, lines: frames.map((frame) => frame.line) };
  }

  async inside({ variablesReference }, fields = {}) {
    const { variables } = await this.ask("variables", { variablesReference, ...fields });
    return Object.fromEntries(variables.map((variable) => [variable.name, variable]));
  }

  async scope(name, frameId = this.frame) {
    return this.inside((await this.ask("scopes", { frameId })).scopes.find((scope) => scope.name === name));
  }

  value = async (expression, context = "watch") =>
    (await this.ask("evaluate", { expression, context, frameId: this.frame })).result;

  breakAt = async (name, breakpoints) =>
    (await this.ask("setBreakpoints", { source: { path: file(name) }, breakpoints })).breakpoints;
}

test("steps and breakpoints in flash attention", async (context) => {
  const editor = await Editor.open(context);
  const [name, arrays] = ["算子 one/attention.cpp", "float16 float16 float16 float32 float32 float16 float32"];
  const at = (text) => lineOf(name, text);
  assert.ok(editor.capabilities.supportsStepBack && editor.capabilities.supportsReadMemoryRequest);
  const args = [...arrays.split(" ").map((type) => `${type}:128x64`), "--block-dim", 2, "n=128"];
  await editor.load(name, args, { stopOnEntry: true });
  const entry = await editor.move("configurationDone");
  assert.deepEqual([entry.reason, entry.line, entry.frames[0].source.path], ["entry", at("TLOAD(queries"), file(name)]);
  const { threads } = await editor.ask("threads");
  assert.deepEqual(threads.map((thread) => thread.name).slice(0, 2), ["core 0: cube", "core 1: vector 0"]);

  const call = at("multiply(queries");
  for (const [command, lines] of [
    ["next", [at("TLOAD(keys")]],
    ["next", [call]],
    ["next", [at("TLOAD(values")]],
    ["stepBack", [call]],
    ["stepIn", [at("hand_over(PIPE_MTE2, PIPE_MTE1"), call]],
    ["next", [at("TMOV(left"), call]],
    ["npuviz/stepBackOut", [call]],
    ["stepIn", [at("hand_over(PIPE_MTE2, PIPE_MTE1"), call]],
    ["stepOut", [at("TLOAD(values")]],
    ["npuviz/stepBackIn", [at("  set_flag(from") + 1, at("hand_over(PIPE_FIX"), call]],
  ])
    assert.deepEqual((await editor.move(command)).lines, lines, command);

  const exponential = at("TEXP(s, s)");
  const set = await editor.breakAt(name, [
    { line: exponential, condition: "at == 64" },
    { line: exponential, condition: "misspelt" },
    { line: 999 },
  ]);
  assert.deepEqual(
    set.map((point) => point.verified),
    [true, false, false],
  );
  assert.match(set[1].message, /misspelt/);
  const hit = [];
  for (let stop = await editor.move("continue"); stop.reason !== "end"; stop = await editor.move("continue")) {
    assert.deepEqual([stop.reason, stop.line, stop.hitBreakpointIds], ["breakpoint", exponential, [set[0].id]]);
    assert.equal((await editor.scope("Locals")).at.value, "64");
    hit.push(stop.threadId);
  }
  assert.deepEqual(hit.toSorted(), [2, 3, 5, 6]);
  for (const thread of hit.toReversed()) assert.equal((await editor.move("reverseContinue")).threadId, thread);
  const [cube] = (await editor.ask("stackTrace", { threadId: 1 })).stackFrames;
  assert.match((await editor.scope("Blocked pipes", cube.id)).S.value, /cross-core flag 1, from line \d+ of core [12]/);
  assert.equal((await editor.move("reverseContinue")).reason, "entry");

  await editor.breakAt(name, []);
  assert.equal((await editor.move("continue")).reason, "end");
  await Promise.all([editor.next("terminated"), editor.continueRequest({ threadId: 1 })]);
});

test("values, memory, data breakpoints and panels, of a kernel that prints", async (context) => {
  const editor = await Editor.open(context);
  await editor.load("doubles.py", "x.npy float32:3x8:zeros");
  assert.match(editor.output, /Content-Length: 9\r\n\r\n加法, and stdin has ''/);
  const line = lineOf("doubles.py", "TADD");
  await editor.breakAt("doubles.py", [{ line, condition: "turn == 1" }]);
  assert.equal((await editor.move("configurationDone")).line, line);

  const { row, spare } = await editor.scope("Tiles");
  const elements = await editor.inside((await editor.inside(row))["[0]"], { start: 2, count: 2 });
  assert.deepEqual(
    Object.values(elements).map((item) => item.value),
    ["20.0", "22.0"],
  );
  assert.match(spare.value, /^\[unwritten/);
  const read = await editor.ask("readMemory", { memoryReference: row.memoryReference, offset: 28, count: 8 });
  assert.deepEqual(
    [read.address, Buffer.from(read.data, "base64").readFloatLE(), read.unreadableBytes],
    ["0x11c", 30, 4],
  );
  assert.equal(await editor.value("x[2, 3]", "hover"), "19.0");
  assert.equal(await editor.value("turn + int(run.tile('row').sum())"), "185");
  await assert.rejects(editor.value("print(1)", "hover"), /nothing here is named/);
  await assert.rejects(editor.value("x[9, 0]"), /outside `x`/);

  await editor.breakAt("doubles.py", []);
  const { variablesReference } = (await editor.inside((await editor.scope("Global memory")).y))["[2]"];
  const { dataId, description } = await editor.ask("dataBreakpointInfo", { variablesReference, name: "[5]" });
  assert.equal(description, "y[2, 5]");
  await editor.ask("setDataBreakpoints", { breakpoints: [{ dataId, accessType: "write" }] });
  assert.equal(await editor.value("y[2, 5]"), "0.0");
  assert.equal((await editor.move("continue")).reason, "data breakpoint");
  assert.deepEqual([await editor.value("y[2, 5]"), await editor.value("turn")], ["42.0", "2"]);

  const [opened] = await Promise.all([editor.next("npuviz/panels"), editor.ask("npuviz/panel", { action: "open" })]);
  const [moved] = await Promise.all([
    editor.next("npuviz/panels"),
    editor.move("stepBack", { granularity: "instruction" }),
  ]);
  assert.equal(moved.body.memory.status.position, opened.body.memory.status.position - 1);
  const click = { panel: "pipes", action: "GoToStep", arguments: [0] };
  assert.equal((await editor.move("npuviz/panel", click)).line, lineOf("doubles.py", "TLOAD"));
});

test("a saved deadlock, whose file has changed since", async (context) => {
  const editor = await Editor.open(context);
  await editor.load("hangs.npuviz");
  const [point] = await editor.breakAt("hangs.py", [{ line: 1 }]);
  assert.match(point.message, /has changed since the launch/);
  const stop = await editor.move("configurationDone");
  assert.equal(stop.reason, "exception");
  assert.equal((await editor.ask("exceptionInfo", { threadId: 1 })).exceptionId, "error[deadlock]");
  const { content } = await editor.ask("source", stop.frames[0].source);
  assert.match(content.split("\n")[stop.line - 1], /wait_flag\(PIPE_MTE3, PIPE_V/);
  assert.equal((await editor.scope("Locals")).turn.value, "0");
  assert.match((await editor.scope("Blocked pipes")).V.value, /for ever/);
  assert.equal((await editor.move("continue")).reason, "end");
});

test("bad requests are refused by name, and the session goes on", async (context) => {
  const editor = await Editor.open(context);
  for (const [command, fields, words] of [
    ["threads", {}, /before a launch/],
    ["launch", {}, /`program` must be a string/],
    ["launch", { program: "missing.cpp" }, /no such file/],
    ["launch", { program: "doubles.py", args: ["--block-dim", "many"] }, /invalid int value/],
    ["launch", { program: "doubles.py", args: ["--help"] }, /no option --help/],
    ["launch", { program: "doubles.py", args: [null] }, /`args` must be/],
    ["launch", { program: "hangs.npuviz", args: ["1"] }, /takes no `args`/],
  ])
    await assert.rejects(editor.send(command, fields), words);
  await editor.load("doubles.py", ["x.npy", "x.npy", "--no-values"], { stopOnEntry: true });
  await editor.move("configurationDone");
  assert.match((await editor.scope("Tiles")).row.value, /no values/);
  for (const [command, fields, words] of [
    ["next", { threadId: 2 }, /no thread 2/],
    ["scopes", { frameId: 99 }, /no stack frame 99/],
    ["evaluate", { expression: "1 / 0" }, /ZeroDivisionError/],
    ["writeMemory", {}, /does not take the request `writeMemory`/],
  ])
    await assert.rejects(editor.send(command, fields), words);
  assert.equal((await editor.move("next")).reason, "step");
});
