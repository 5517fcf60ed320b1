// A changed config or plugin file, or SIGHUP, takes effect while clients stay connected.
import assert from "node:assert/strict";
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import test from "node:test";
import { example, fixture } from "./support/home.js";
import { makeLab } from "./support/lab.js";
import { connect, routes, textOf } from "./support/peer.js";
import { isRunning } from "./support/program.js";
import { until } from "./support/wait.js";

const edition = (number) =>
  Buffer.from(readFileSync(fixture("lab").path, "latin1").replaceAll("edition-1", `edition-${number}`), "latin1");
const listChanged = (peer) => peer.notification("notifications/tools/list_changed");
const answers = (peer, tool, text) =>
  until(
    async () => (await peer.text(tool)) === text,
    () => `${tool} to say ${text}`,
  );

async function serveCopy(t, settings, config) {
  const lab = makeLab(t);
  lab.setUp({ ...config, lab: { path: lab.write("plugin/lab.so", edition(1)), ...settings } });
  return { lab, peer: await connect(lab) };
}

for (const route of routes) {
  test(`plugins load and unload with the config (${route.label})`, async (t) => {
    const lab = makeLab(t);
    const peer = await connect(lab, route);
    await peer.watch();
    lab.setUp({ plugins: { echo: example("echo") } });
    await listChanged(peer);
    assert.equal(await peer.text("echo", { message: "hi" }), "hi");
    lab.setUp();
    await listChanged(peer);
    assert.ok(!(await peer.toolNames()).includes("echo"));
  });
}

for (const isolate of [false, true]) {
  const mode = isolate ? "isolated" : "in-process";

  test(`a call under way finishes on the old code (${mode})`, async (t) => {
    const { lab, peer } = await serveCopy(t, { isolate });
    const oldPid = await peer.text("pid");
    const held = await lab.hold(peer, "gate");
    lab.write("plugin/lab.so", edition(2));
    await answers(peer, "edition", "edition-2");
    lab.open("gate");
    assert.equal(textOf((await peer.reply(held)).result), "edition-1");
    if (isolate) await until(() => !isRunning(oldPid));
  });

  test(`a file that is overwritten in place is taken up too (${mode})`, async (t) => {
    const { lab, peer } = await serveCopy(t, { isolate });
    for (const number of [2, 3]) {
      writeFileSync(lab.path("plugin/lab.so"), edition(number));
      await answers(peer, "edition", `edition-${number}`);
    }
  });

  test(`a broken new version leaves the old one serving (${mode})`, async (t) => {
    const { lab, peer } = await serveCopy(t, { isolate });
    lab.write("plugin/lab.so", readFileSync(fixture("future").path));
    await peer.server.printed(/\blab\b.*999/);
    assert.equal(await peer.text("edition"), "edition-1");
    rmSync(lab.path("plugin"), { recursive: true });
    lab.write("plugin/lab.so", edition(2));
    await answers(peer, "edition", "edition-2");
  });

  test(`changed settings restart that plugin, and its service's users follow (${mode})`, async (t) => {
    const plugins = { neighbour: fixture("neighbour") };
    const lab = makeLab(t, { lab: { isolate }, plugins });
    const peer = await connect(lab);
    lab.setUp({ lab: { isolate, greeting: "Ahoy" }, plugins });
    await answers(peer, "greeting", "Ahoy");
    assert.match(await peer.text("greet", { text: "Ada" }), /^Ahoy/);
    lab.setUp({ lab: { isolate, on_start: "throw" }, plugins });
    await peer.server.printed(/thrown on purpose/);
    assert.equal(await peer.text("greeting"), "Ahoy");
  });
}

test("a new version that refuses its settings holds up no other change", async (t) => {
  const { lab, peer } = await serveCopy(t, {});
  const path = lab.write("plugin/lab.so", readFileSync(example("echo").path));
  await peer.server.printed(/plugins\.lab\.folder: unknown key/);
  assert.equal(await peer.text("edition"), "edition-1");
  lab.setUp({ lab: { path }, policy: { paused: true } });
  await until(async () => (await peer.toolNames()).length === 0);
});

test("after a crash, the old version still stands in for a broken file", async (t) => {
  const { lab, peer } = await serveCopy(t, { isolate: true });
  lab.write("plugin/lab.so", readFileSync(fixture("future").path));
  await peer.server.printed(/999/);
  await peer.failure("misbehave", { text: "exit" });
  await until(async () => textOf(await peer.call("edition")) === "edition-1");
});

test("the policy follows the file, and a plugin that did not change runs on", async (t) => {
  const lab = makeLab(t, { lab: { isolate: true } });
  const peer = await connect(lab);
  const pid = await peer.text("pid");
  lab.setUp({ lab: { isolate: true }, policy: { paused: true } });
  await listChanged(peer);
  assert.match(await peer.refusal("pid"), /paused/);
  lab.setUp({ lab: { isolate: true }, stdio: { role: "viewer" } });
  await listChanged(peer);
  assert.equal(await peer.text("pid"), pid);
  await peer.refusal("change", { text: "a" });
});

test("a plugin that cannot start again does not keep a root that was withdrawn", async (t) => {
  const { lab, peer } = await serveCopy(t, {}, { roots: ["kept", "withdrawn"] });
  const path = lab.write("plugin/lab.so", "broken");
  await peer.server.printed(/goes on serving/);
  lab.setUp({ roots: ["kept"], lab: { path } });
  await until(
    async () => !(await peer.toolNames()).includes("edition"),
    () => "the plugin to go",
  );
});

test("a config that is broken or gone leaves the last good one in force", async (t) => {
  const lab = makeLab(t, { stdio: { role: "viewer" } });
  const peer = await connect(lab);
  const names = await peer.toolNames();
  lab.configure("[stdio\n");
  await peer.server.printed(/config\.toml:1:/);
  assert.deepEqual(await peer.toolNames(), names);
  rmSync(lab.configFile);
  peer.server.child.kill("SIGHUP");
  await peer.server.printed(/No such file/);
  assert.deepEqual(await peer.toolNames(), names);
});

test("a config that a failed save left empty lifts no limit", async (t) => {
  const lab = makeLab(t, { stdio: { role: "viewer" } });
  const peer = await connect(lab);
  writeFileSync(lab.configFile, "");
  await peer.server.printed(/Reloaded|stays in force/);
  assert.ok(!(await peer.toolNames()).includes("run_command"));
  assert.equal((await peer.call("whoami")).structuredContent.role, "viewer");
});

for (const transport of ["stdio", "http"]) {
  test(`SIGHUP reloads, and ends nothing (${transport})`, async (t) => {
    const peer = await connect(makeLab(t), { transport });
    peer.server.child.kill("SIGHUP");
    await peer.server.printed(/reload/i);
    assert.equal(await peer.text("edition"), "edition-1");
  });
}
