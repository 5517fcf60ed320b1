// A person approves from the command line: what an approval covers, and for how long.
import assert from "node:assert/strict";
import { chmodSync, existsSync, readFileSync } from "node:fs";
import test from "node:test";
import { makeLab } from "./support/lab.js";
import { alterStore, askAndApprove, awaitingApproval, watchApprovals } from "./support/owner.js";
import { connect, routes, textOf } from "./support/peer.js";
import { until } from "./support/wait.js";

const destroy = (text) => ["destroy", { text }];
const act = (command, target) => ["act", { command, target, effect: "destructive" }];
const asks = async (peer, [name, args]) => awaitingApproval(await peer.call(name, args));
const runs = (peer, [name, args]) => peer.text(name, args);
const age = (lab, minutes) => alterStore(lab, `UPDATE approvals SET expires = expires - ${minutes * 60_000}`);

for (const route of routes) {
  test(`a client that cannot ask is told how a person approves (${route.label})`, async (t) => {
    const lab = makeLab(t);
    const peer = await connect(lab, route);
    const request = await asks(peer, act("rm -r data", "nas"));
    assert.equal(request.command, "rm -r data");
    assert.ok(request.message.includes(`approve ${request.approval_id}`));
    assert.equal((await asks(peer, act("rm -r data", "nas"))).approval_id, request.approval_id);
    assert.match(await lab.output(["approvals"]), new RegExp(`${request.approval_id}[^]*nas[^]*rm -r data`));
    assert.deepEqual(lab.journal(), []);

    await lab.output(["approve", request.approval_id]);
    await runs(peer, act("rm -r data", "nas"));
    await asks(peer, act("rm -r data", "nas"));
    assert.deepEqual(lab.journal(), ["rm -r data"]);
  });
}

test("an approval is bound to the caller and the arguments", async (t) => {
  const lab = makeLab(t);
  const peer = await connect(lab);
  await askAndApprove(lab, peer, act("restart", "nas"));
  await asks(peer, act("restart ", "nas"));
  await asks(peer, act("restart", "router"));
  await asks(await connect(lab, { name: "another" }), act("restart", "nas"));
  await asks(await connect(lab, { transport: "http" }), act("restart", "nas"));
  await runs(peer, ["act", { effect: "destructive", target: "nas", command: "restart" }]);
  assert.deepEqual(lab.journal(), ["restart"]);
});

test("an approval is bound to what the arguments resolved to", async (t) => {
  const lab = makeLab(t);
  const peer = await connect(lab);
  lab.write("button", "harmless");
  await askAndApprove(lab, peer, ["press"], "--always");
  lab.write("button", "harmful");
  assert.equal((await asks(peer, ["press"])).command, "harmful");
  assert.deepEqual(lab.journal(), []);
});

test("a token that takes a revoked one's name does not take its approvals", async (t) => {
  const lab = makeLab(t);
  const first = await connect(lab, { transport: "http", token: await lab.createToken("laptop", "--role", "admin") });
  await askAndApprove(lab, first, destroy("a"), "--always");
  await lab.output(["token", "revoke", "laptop"]);
  await asks(
    await connect(lab, { server: first.server, token: await lab.createToken("laptop", "--role", "admin") }),
    destroy("a"),
  );
});

test("nor does it take its jobs", async (t) => {
  const lab = makeLab(t, { policy: { approval: "never" } });
  const first = await connect(lab, { transport: "http", token: await lab.createToken("bot", "--role", "admin") });
  await first.text("run", { command: "echo private", name: "job", wait_for: "exit" });
  await lab.output(["token", "revoke", "BOT"]);
  const second = await connect(lab, { server: first.server, token: await lab.createToken("bot", "--role", "viewer") });
  assert.doesNotMatch(await second.failure("read", { process_id: "job" }), /private/);
  assert.match(await lab.output(["call", "read", "process_id=job"]), /private/);
});

test("of many calls at once, in several processes, one uses the approval", async (t) => {
  const lab = makeLab(t);
  const peers = await Promise.all([1, 2, 3].map(() => connect(lab)));
  await askAndApprove(lab, peers[0], destroy("once"));
  await Promise.all([...peers, ...peers, ...peers].map((peer) => peer.call(...destroy("once"))));
  assert.deepEqual(lab.journal(), ["once"]);
});

test("no argument approves a call", async (t) => {
  const lab = makeLab(t);
  const peer = await connect(lab);
  const { approval_id } = await asks(peer, destroy("a"));
  for (const claim of [{ confirmed: true }, { approval_id }]) await peer.failure("destroy", { text: "a", ...claim });
  assert.deepEqual(lab.journal(), []);
});

test("a rejected call says so, and cannot be approved afterwards", async (t) => {
  const lab = makeLab(t);
  const peer = await connect(lab);
  const { approval_id: id } = await asks(peer, destroy("a"));
  await lab.output(["reject", id]);
  assert.notEqual((await lab.run(["approve", id])).code, 0);
  assert.match(await peer.failure(...destroy("a")), /rejected/);
  assert.deepEqual(lab.journal(), []);
});

test("requests and approvals expire after five minutes", async (t) => {
  const lab = makeLab(t);
  const peer = await connect(lab);
  const { approval_id: unanswered } = await asks(peer, destroy("a"));
  await askAndApprove(lab, peer, destroy("b"));
  await age(lab, 5);
  const late = await lab.run(["approve", unanswered]);
  assert.notEqual(late.code, 0);
  assert.match(late.stderr, /expired/);
  await asks(peer, destroy("b"));
});

test("--always covers exactly this, until it is revoked", async (t) => {
  const lab = makeLab(t);
  const id = await askAndApprove(lab, await connect(lab), destroy("a"), "--always");
  await age(lab, 60 * 24 * 365);
  const peer = await connect(lab);
  await runs(peer, destroy("a"));
  await runs(peer, destroy("a"));
  await asks(peer, destroy("b"));
  assert.ok((await lab.output(["approvals"])).includes(id));
  await lab.output(["approvals", "--revoke", id]);
  await asks(peer, destroy("a"));
});

test("an ask rule that is added after a standing approval asks", async (t) => {
  for (const scope of [["--always"], ["--for", "1h"]]) {
    const lab = makeLab(t);
    const connectWithRules = (tools) => {
      lab.setUp({ policy: { tools } });
      return connect(lab);
    };
    const id = await askAndApprove(lab, await connect(lab), destroy("a"), ...scope);
    const peer = await connectWithRules({ "d*": "ask" });
    await askAndApprove(lab, peer, destroy("a"), ...scope);
    assert.ok(!(await lab.output(["approvals"])).includes(id), "the superseded approval is not shown as in force");
    assert.deepEqual(lab.journal(), []);

    // An approval that was given under the rule holds, until another rule is added.
    await runs(peer, destroy("a"));
    await runs(peer, destroy("a"));
    await asks(await connectWithRules({ "d*": "ask", destroy: "ask" }), destroy("a"));
  }
});

test("an ask rule applies to a call that continues approved work", async (t) => {
  const lab = makeLab(t, { policy: { tools: { act: "ask" } } });
  await asks(await connect(lab), ["act", { command: "continue", already_approved: true }]);
});

test("--for 1h covers this tool on this machine for this client", async (t) => {
  const lab = makeLab(t);
  const peer = await connect(lab);
  await askAndApprove(lab, peer, act("first", "nas"), "--for", "1h");
  await age(lab, 30);
  await runs(peer, act("second", "nas"));
  await asks(peer, act("third", "router"));
  await asks(peer, ["act", { command: "fourth", target: "nas", needs_person: true }]);
  await asks(peer, destroy("fifth"));
  await asks(await connect(lab, { name: "another" }), act("sixth", "nas"));
  await age(lab, 30);
  await asks(peer, act("seventh", "nas"));
});

test("while someone watches, a call waits for their answer", async (t) => {
  const lab = makeLab(t);
  const peer = await connect(lab);
  const watcher = await watchApprovals(lab);

  const approved = peer.call(...destroy("yes"));
  await lab.output(["approve", await watcher.next()]);
  assert.equal(textOf(await approved), "yes");

  const rejected = peer.failure(...destroy("no"));
  await lab.output(["reject", await watcher.next()]);
  assert.match(await rejected, /rejected/);

  const abandoned = asks(peer, destroy("later"));
  await watcher.next();
  await watcher.stop();
  await abandoned;
  assert.deepEqual(lab.journal(), ["yes"]);
});

test("a call that is cancelled, or loses its token, while it waits never runs", async (t) => {
  const lab = makeLab(t);
  const watcher = await watchApprovals(lab);
  const peer = await connect(lab);
  const id = peer.send("tools/call", { name: "destroy", arguments: { text: "cancelled" } });
  const approval = await watcher.next();
  await peer.cancel(id);
  await peer.result("ping");
  await lab.run(["approve", approval]);
  peer.server.stdin.end();
  await peer.server.ended();

  const remote = await connect(lab, { transport: "http", token: await lab.createToken("laptop", "--role", "admin") });
  const waiting = remote.call(...destroy("revoked")).catch(() => {});
  const second = await watcher.next();
  await lab.output(["token", "revoke", "laptop"]);
  await lab.run(["approve", second]);
  await waiting;
  assert.deepEqual(lab.journal(), []);
});

test("notify_command hears of a waiting call, whose text stays text", async (t) => {
  const lab = makeLab(t, {
    policy: { notify_command: ["sh", "-c", 'echo noise; printf %s "$1" > new; mv new notice', "sh"] },
  });
  const { approval_id: id } = await asks(await connect(lab), act("'; $(touch injected)"));
  await until(() => existsSync(lab.path("notice")));
  const notice = readFileSync(lab.path("notice"), "utf8");
  assert.ok(notice.includes(id) && notice.includes("'; $(touch injected)"), notice);
  assert.equal(existsSync(lab.path("injected")), false);
});

test("notify_command may start with ~, and does not get a call's details", async (t) => {
  const lab = makeLab(t, { policy: { notify_command: ["~/bin/notify"] } });
  chmodSync(lab.write("bin/notify", '#!/bin/sh\nprintf %s "$1" > new; mv new notice\n'), 0o755);
  await asks(await connect(lab), ["act", { command: "deploy", details: "KEY=sk-123", effect: "destructive" }]);
  await until(() => existsSync(lab.path("notice")));
  const notice = readFileSync(lab.path("notice"), "utf8");
  assert.ok(notice.includes("deploy") && notice.includes("toolhost approvals") && !notice.includes("sk-123"), notice);
});

test("approve shows all that it has allowed", async (t) => {
  const lab = makeLab(t);
  const call = ["act", { command: "sh", details: "stdin: rm -r data", effect: "destructive" }];
  const { approval_id: id } = await asks(await connect(lab), call);
  assert.match(await lab.output(["approve", id, "--for", "1h"]), /stdin: rm -r data[^]*for 1h/);
});

test("a notify_command that is missing loses no request", async (t) => {
  const lab = makeLab(t, { policy: { notify_command: ["no-such-notifier"] } });
  const peer = await connect(lab);
  await askAndApprove(lab, peer, destroy("a"));
  await runs(peer, destroy("a"));
  await peer.server.printed(/no-such-notifier/);
});

test("what the owner reads cannot be disguised by terminal codes", async (t) => {
  const lab = makeLab(t);
  const disguise = "\u001b[2K\r\u202e\u009b";
  await asks(await connect(lab, { name: `client${disguise}` }), act(`rm -r data${disguise}ls`, `nas${disguise}`));
  for (const command of ["approvals", "audit"]) {
    const shown = await lab.output([command]);
    assert.match(shown, /rm -r data/);
    for (const code of ["\u001b", "\r", "\u202e", "\u009b"]) assert.ok(!shown.includes(code), JSON.stringify(shown));
  }
});
