// A plugin in a child process: a crash or a hang costs its calls under way, and nothing else.
import assert from "node:assert/strict";
import test from "node:test";
import { example } from "./support/home.js";
import { makeLab } from "./support/lab.js";
import { audit } from "./support/owner.js";
import { connect, textOf } from "./support/peer.js";
import { isRunning } from "./support/program.js";
import { until } from "./support/wait.js";

const isolated = (settings) => ({
  lab: { isolate: true, ...settings },
  plugins: { echo: example("echo", { isolate: true }) },
});

async function pidOnceRestarted(peer) {
  return until(async () => {
    const result = await peer.call("pid");
    return !result.isError && textOf(result);
  });
}

test("a plugin given by path is isolated unless the config says otherwise", async (t) => {
  for (const isolate of [undefined, false]) {
    const peer = await connect(makeLab(t, { lab: { isolate } }));
    assert.equal(Number(await peer.text("pid")) === peer.server.child.pid, isolate === false);
  }
});

test("the whole SDK is there", async (t) => {
  const lab = makeLab(t, isolated({ greeting: "Ahoy" }));
  const peer = await connect(lab);
  assert.equal(await peer.text("greeting"), "Ahoy");
  await peer.text("remember", { text: "stored" });
  assert.equal(await peer.text("recall"), "stored");
  assert.equal((await peer.call("whoami")).structuredContent.id, "stdio:tests");
  assert.match(
    await peer.failure("act", { command: "previewed", needs_person: true }),
    /requires_confirmation.*previewed/,
  );
  assert.equal(textOf(JSON.parse(await peer.text("relay", { name: "recall" }))), "stored");
  assert.match(await peer.failure("misbehave", { text: "throw" }), /thrown on purpose/);
  const message = "large é ".repeat(500_000);
  assert.ok((await peer.text("echo", { message })) === message);
});

const faults = {
  segfault: /SEGV|[Ss]egmentation/,
  abort: /ABRT|[Aa]bort/,
  exit: /exit.*3/,
  hang: /hang_seconds/,
  freeze: /hang_seconds/,
};

for (const [fault, cause] of Object.entries(faults)) {
  test(`${fault}: the call fails with the cause, and the plugin restarts`, async (t) => {
    const lab = makeLab(t, isolated(cause.test("hang_seconds") ? { hang_seconds: 2 } : {}));
    const peer = await connect(lab);
    const before = await peer.text("pid");
    const error = await peer.failure("misbehave", { text: fault });
    assert.match(error, /\blab\b/);
    assert.match(error, cause);
    assert.equal(await peer.text("echo", { message: "unharmed" }), "unharmed");
    await until(() => !isRunning(before));
    assert.notEqual(await pidOnceRestarted(peer), before);
    assert.deepEqual(lab.journal(), [fault], "the call is not repeated");
  });
}

test("a crash fails the plugin's other calls too, which the audit log shows", async (t) => {
  const lab = makeLab(t, isolated());
  const peer = await connect(lab);
  const held = await lab.hold(peer, "gate", "hold_change");
  await peer.failure("misbehave", { text: "segfault" });
  assert.equal((await peer.reply(held)).result.isError, true);
  assert.deepEqual(
    (await audit(lab)).map(({ outcome }) => outcome),
    ["failed"],
  );
});

test("a plugin that keeps crashing is made to wait, and still comes back", async (t) => {
  const lab = makeLab(t, isolated());
  const peer = await connect(lab);
  for (let call = 0; call < 30; call++) await peer.failure("misbehave", { text: "exit" });
  assert.ok(lab.journal().length < 30, "every call started the plugin anew");
  await pidOnceRestarted(peer);
});

test("the child ends when the server is killed", async (t) => {
  const lab = makeLab(t, isolated());
  const peer = await connect(lab);
  const pid = await peer.text("pid");
  peer.send("tools/call", { name: "misbehave", arguments: { text: "hang" } });
  await lab.noted("hang");
  peer.server.child.kill("SIGKILL");
  await until(() => !isRunning(pid));
});
