// Plugins that fail to load, clash, or lend each other services.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import test from "node:test";
import { example, fixture, makeHome } from "./support/home.js";
import { makeLab } from "./support/lab.js";
import { connect } from "./support/peer.js";

const echoFile = readFileSync(example("echo").path);
const withoutEntry = Buffer.from(echoFile.toString("latin1").replaceAll("th_entry", "no_entry"), "latin1");

for (const isolate of [false, true]) {
  test(`a plugin that cannot load is reported, and the rest serve${isolate ? " (isolated)" : ""}`, async (t) => {
    const home = makeHome(t);
    const broken = {
      absent: [{ path: home.path("nowhere.so") }, /nowhere\.so/],
      text: [{ path: home.write("notes.so", "Not a library.") }, /notes\.so/],
      cut: [{ path: home.write("half.so", echoFile.subarray(0, echoFile.length / 4)) }, /half\.so/],
      stranger: [{ path: home.write("library.so", withoutEntry) }, /th_entry/],
      future: [fixture("future"), /999/],
      lab: [fixture("lab", { on_start: "throw" }), /thrown on purpose/],
      ...(isolate && { crashing: [fixture("lab", { on_start: "segfault" }), /SEGV|[Ss]egmentation/] }),
    };
    const tables = Object.entries(broken).map(([name, [table]]) => [name, { ...table, isolate }]);
    home.configure({ plugins: { ...Object.fromEntries(tables), echo: example("echo") } });
    const peer = await connect(home);
    assert.equal(await peer.text("echo", { message: "hi" }), "hi");
    for (const [name, [, cause]] of Object.entries(broken)) {
      await peer.server.printed(new RegExp(`\\b${name}\\b.*(${cause.source})`));
    }
  });
}

test("a table for a plugin that is not shipped names the nearest that is", async (t) => {
  const { stderr } = await makeHome(t, { plugins: { proceses: {} } }).run(["serve"]);
  assert.match(stderr, /proceses.*processes/);
});

test("enabled = false turns a plugin off", async (t) => {
  const home = makeHome(t, { plugins: { processes: { enabled: false }, echo: example("echo", { enabled: false }) } });
  const peer = await connect(home);
  const names = await peer.toolNames();
  assert.ok(!names.includes("run_command") && !names.includes("echo"));
  await assert.rejects(peer.call("echo", { message: "hi" }), { code: -32602 });
});

test("of two plugins with one tool name the earlier keeps it, until a prefix settles it", async (t) => {
  const plugins = { zebra: fixture("lab", { greeting: "first" }), aardvark: fixture("lab", { greeting: "second" }) };
  const clashing = await connect(makeHome(t, { plugins }));
  assert.equal(await clashing.text("greeting"), "first");
  await clashing.server.printed(/zebra.*aardvark.*"greeting".*prefix/);

  plugins.aardvark.prefix = "other_";
  const settled = await connect(makeHome(t, { plugins }));
  assert.deepEqual([await settled.text("greeting"), await settled.text("other_greeting")], ["first", "second"]);
});

test("a shipped plugin keeps its tool's name", async (t) => {
  const home = makeHome(t);
  const renamed = readFileSync(fixture("lab").path, "latin1").replaceAll("hold_change", "run_command");
  const path = home.write("rival.so", Buffer.from(renamed, "latin1"));
  home.configure({ plugins: { rival: { path }, processes: {} }, tools: { listing: "all" } });
  const peer = await connect(home);
  await peer.server.printed(/processes.*rival.*"run_command"/);
  assert.ok("command" in (await peer.tools()).find(({ name }) => name === "run_command").inputSchema.properties);
});

for (const [provider, user] of [
  [false, false],
  [true, false],
  [false, true],
  [true, true],
]) {
  test(`a service acts for the caller (provider isolated: ${provider}, user isolated: ${user})`, async (t) => {
    const lab = makeLab(t, {
      lab: { isolate: provider },
      plugins: { neighbour: fixture("neighbour", { isolate: user }) },
    });
    assert.equal(await (await connect(lab)).text("greet", { text: "Ada" }), "Hello, Ada, from stdio:tests");
  });
}

test("a provider that is disabled lends its service, but no tools", async (t) => {
  const peer = await connect(makeLab(t, { lab: { enabled: false }, plugins: { neighbour: fixture("neighbour") } }));
  assert.match(await peer.text("greet", { text: "Ada" }), /^Hello, Ada/);
  assert.ok(!(await peer.toolNames()).includes("look"));
  await peer.refusal("look", { text: "a" });
});

test("a service that nobody provides is named", async (t) => {
  const peer = await connect(makeHome(t, { plugins: { neighbour: fixture("neighbour") } }));
  const refusal = await peer.refusal("greet", { text: "Ada" });
  assert.match(refusal, /service "greeting"/);
});
