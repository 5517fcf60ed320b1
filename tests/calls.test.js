// Calls side by side, cancellation, and the life of a stdio server.
import assert from "node:assert/strict";
import test from "node:test";
import { makeHome, toolhost } from "./support/home.js";
import { makeLab } from "./support/lab.js";
import { connect, routes, rpc, STATELESS, StdioPeer, textOf } from "./support/peer.js";
import { isRunning } from "./support/program.js";
import { until } from "./support/wait.js";

const modes = { "in-process": false, isolated: true };

for (const route of routes) {
  for (const [mode, isolate] of Object.entries(modes)) {
    test(`slow calls hold up no other (${route.label}, ${mode})`, async (t) => {
      const lab = makeLab(t, { lab: { isolate } });
      const peer = await connect(lab, route);
      const held = await Promise.all(Array.from({ length: 20 }, (_, i) => lab.hold(peer, `gate${i}`)));
      assert.equal(await peer.text("look", { text: "quick" }), "quick");
      if (!peer.stateless) assert.deepEqual(await peer.result("ping"), {});
      if (route.transport === "http") await connect(lab, { ...route, server: peer.server });
      for (const [i, id] of [...held.entries()].reverse()) {
        lab.open(`gate${i}`);
        assert.equal(textOf((await peer.reply(id)).result), "edition-1");
      }
    });

    test(`a cancelled call ends and gets no reply (${route.label}, ${mode})`, async (t) => {
      const lab = makeLab(t, { lab: { isolate } });
      const peer = await connect(lab, route);
      const [cancelled, other] = [await lab.hold(peer, "first"), await lab.hold(peer, "second")];
      await peer.cancel(cancelled);
      await lab.noted("cancelled first");
      lab.open("second");
      assert.equal(textOf((await peer.reply(other)).result), "edition-1");
      assert.ok(!peer.received.some(({ id }) => id === cancelled));
    });
  }
}

test("cancelling an unknown id, or another client's, does nothing", async (t) => {
  const lab = makeLab(t);
  const peer = await connect(lab, { transport: "http" });
  const stranger = await connect(lab, { server: peer.server });
  const id = await lab.hold(peer, "gate");
  await Promise.all([peer.cancel("unknown"), peer.cancel(String(id)), stranger.cancel(id)]);
  await peer.text("edition");
  lab.open("gate");
  assert.equal(textOf((await peer.reply(id)).result), "edition-1");
});

for (const [mode, isolate] of Object.entries(modes)) {
  test(`what a plugin or its child prints goes to standard error (${mode})`, async (t) => {
    const peer = await connect(makeLab(t, { lab: { isolate, on_start: "print" } }));
    // The child also reads standard input to its end, so it would hang if that were the client's.
    assert.equal(await peer.text("print", { text: "noise" }), "0");
    for (const line of [/printed while starting/, /noise from the plugin/, /noise from a child/]) {
      await peer.server.printed(line);
    }
    assert.doesNotMatch(peer.server.stdout, /printed|noise/);
  });

  test(`at the end of input, calls under way are answered (${mode})`, async (t) => {
    const lab = makeLab(t, { lab: { isolate } });
    const peer = await connect(lab);
    const id = await lab.hold(peer, "gate");
    const last = peer.send("ping");
    peer.server.stdin.end();
    await peer.reply(last);
    lab.open("gate");
    assert.equal(textOf((await peer.reply(id)).result), "edition-1");
    assert.equal((await peer.server.ended()).code, 0);
  });

  for (const transport of ["stdio", "http"]) {
    test(`SIGTERM ends the server and its plugin, though a call hangs (${transport}, ${mode})`, async (t) => {
      const lab = makeLab(t, { lab: { isolate } });
      const peer = await connect(lab, { transport });
      const pid = await peer.text("pid");
      peer.send("tools/call", { name: "misbehave", arguments: { text: "hang" } });
      await lab.noted("hang");
      peer.server.child.kill("SIGTERM");
      await peer.server.ended();
      await until(() => !isRunning(pid));
    });
  }
}

test("the end of input ends a listener and a question that nobody can answer", async (t) => {
  const lab = makeLab(t);
  const listener = await connect(lab, { version: STATELESS });
  await listener.watch();
  listener.server.stdin.end();
  assert.equal((await listener.server.ended()).code, 0);

  const asked = await connect(lab, { answers: { elicitation: () => new Promise(() => asked.server.stdin.end()) } });
  await asked.failure("destroy", { text: "unapproved" });
  assert.equal((await asked.server.ended()).code, 0);
  assert.deepEqual(lab.journal(), []);
});

test("the server ends when its parent dies, though its input stays open", async (t) => {
  const lab = makeLab(t, { lab: { isolate: true } });
  await lab.output(["input"], { command: "mkfifo" });
  // A FIFO that is open for writing too never reaches its end.
  const parent = lab.start(["-c", 'exec 3<>input; "$0" serve <&3 & echo $! >&2; cat >&3', toolhost], {
    command: "bash",
  });
  const peer = new StdioPeer(parent);
  await peer.initialize();
  const pids = [(await parent.printed(/^\d+$/m))[0], await peer.text("pid")];
  lab.defer(() => pids.filter(isRunning).forEach((pid) => process.kill(Number(pid), "SIGKILL")));
  parent.child.kill("SIGKILL");
  await until(() => !pids.some(isRunning));
});

for (const args of [["serve"], ["--mcp-server"], []]) {
  test(`"toolhost ${args}" serves piped input, with CRLF, blank lines and no last newline`, async (t) => {
    const [first, second] = [1, 2].map((id) => JSON.stringify(rpc(id, "ping")));
    const output = await makeHome(t).output(args, { input: `${first}\r\n\r\n\n${second}` });
    const replies = output
      .trimEnd()
      .split("\n")
      .map((line) => JSON.parse(line));
    assert.deepEqual(
      replies,
      [1, 2].map((id) => ({ jsonrpc: "2.0", id, result: {} })),
    );
  });
}

test("thousands of calls sent at once each get their own reply", async (t) => {
  const peer = await connect(makeLab(t), { version: "2025-03-26" });
  const calls = Array.from({ length: 3000 }, (_, id) =>
    rpc(id, "tools/call", { name: "repeat", arguments: { text: `${id},` } }),
  );
  peer.server.stdin.end(calls.map((call) => `${JSON.stringify(call)}\n`).join(""));
  await peer.server.ended();
  await until(() => peer.received.length === calls.length + 1);
  for (const { id, result } of peer.received.slice(1)) assert.equal(textOf(result), `${id},${id},`);
});
