// What toolhost keeps: the audit log, secrets and plugins' documents.
import assert from "node:assert/strict";
import { readFileSync, statSync } from "node:fs";
import path from "node:path";
import test from "node:test";
import { fixture } from "./support/home.js";
import { makeLab } from "./support/lab.js";
import { alterStore, askAndApprove, audit, awaitingApproval, filesBelow, stateFilesHolding } from "./support/owner.js";
import { connect } from "./support/peer.js";

const outcomes = async (lab) => (await audit(lab)).map(({ tool, outcome }) => `${tool} ${outcome}`);

test("changes, refusals and approvals are audited, and reads are not", async (t) => {
  const lab = makeLab(t);
  const peer = await connect(lab);
  const viewer = await connect(lab, { transport: "http", token: await lab.createToken("guest", "--role", "viewer") });
  await peer.text("look", { text: "a" });
  await peer.text("act", { command: "restart", target: "nas" });
  await viewer.refusal("change", { text: "b" });
  const approvalId = await askAndApprove(lab, peer, ["destroy", { text: "c" }]);
  await peer.text("destroy", { text: "c" });
  await lab.output(["call", "destroy", "text=d"]);

  const rows = (await audit(lab)).filter(({ tool }) => ["look", "act", "change", "destroy"].includes(tool));
  assert.deepEqual(
    rows.map(({ caller, tool, outcome }) => `${caller} ${tool} ${outcome}`),
    ["stdio:tests act ok", "token:guest change refused", "stdio:tests destroy ok", "owner destroy ok"],
  );
  assert.equal(rows[0].target, "nas");
  assert.deepEqual(rows[0].arguments, { command: "restart", target: "nas" });
  assert.equal(typeof rows[0].duration_ms, "number");
  assert.deepEqual([rows[2].approval_id, rows[2].approver], [approvalId, "owner"]);
});

test("a call that is invalid, or past a limit of approvals, is audited with the cause", async (t) => {
  const lab = makeLab(t);
  const peer = await connect(lab);
  await peer.failure("destroy", {});
  await peer.failure("destroy", { text: "x".repeat(1 << 20) });
  const [invalid, refused] = await audit(lab);
  assert.deepEqual([invalid.outcome, invalid.note], ["invalid", "text: missing; expected a string."]);
  assert.equal(refused?.outcome, "refused");
  assert.match(refused.note, /too long for a person/);
});

test("the intent is stored before the run, and outlives a crash", async (t) => {
  const lab = makeLab(t);
  const peer = await connect(lab);
  await peer.text("remember", { text: "acknowledged" });
  await lab.hold(peer, "gate", "hold_change");
  assert.deepEqual(await outcomes(lab), ["remember ok", "hold_change started"]);
  peer.server.child.kill("SIGKILL");
  await peer.server.ended();
  assert.deepEqual(await outcomes(lab), ["remember ok", "hold_change interrupted"]);
  assert.equal(await (await connect(lab)).text("recall"), "acknowledged");
});

test("audit --follow shows another process's calls as they happen", async (t) => {
  const lab = makeLab(t);
  const peer = await connect(lab);
  await peer.text("change", { text: "earlier" });
  const follower = lab.start(["audit", "--follow"]);
  await follower.printed(/earlier/, "stdout");
  await peer.text("change", { text: "later" });
  await follower.printed(/later/, "stdout");
});

test("processes that start together share one new store, and lose no row", async (t) => {
  const lab = makeLab(t);
  const peers = await Promise.all([1, 2, 3, 4].map(() => connect(lab)));
  await Promise.all(peers.flatMap((peer) => [1, 2, 3, 4, 5].map(() => peer.text("change", { text: "a" }))));
  assert.deepEqual(await outcomes(lab), Array(20).fill("change ok"));
  await peers[0].text("remember", { text: "shared" });
  assert.equal(await peers[1].text("recall"), "shared");
});

test("each plugin has documents of its own", async (t) => {
  const peer = await connect(makeLab(t, { plugins: { neighbour: fixture("neighbour") } }));
  await peer.text("remember", { text: "mine" });
  assert.equal(await peer.text("count_documents"), "0");
});

for (const isolate of [false, true]) {
  test(`a secret reaches a plugin, and is masked everywhere else${isolate ? " (isolated)" : ""}`, async (t) => {
    const lab = makeLab(t, { lab: { isolate } });
    const peer = await connect(lab);
    const secret = "correct-horse-battery";
    await lab.output(["secret", "set", "database"], { input: `${secret}\r\n` });

    const result = await peer.text("leak", { text: "database" });
    assert.match(result, /^21 bytes: /);
    await peer.server.printed(/leaked .*\./);
    const request = await peer.failure("act", { command: `login ${secret}`, needs_person: true });
    const invalid = await peer.failure("repeat", { text: "a", times: secret });
    const outputs = await Promise.all(
      [["secret", "list"], ["approvals"], ["audit"], ["audit", "--json"]].map((args) => lab.output(args)),
    );
    assert.match(outputs[0], /database/);
    for (const text of [result, request, invalid, peer.server.stderr, ...outputs])
      assert.ok(!text.includes(secret), text);
    assert.deepEqual(stateFilesHolding(lab, secret), []);

    await lab.output(["secret", "remove", "database"]);
    assert.equal(await peer.text("leak", { text: "database" }), "0 bytes: ");
  });
}

test("an argument that is marked secret is never shown or stored", async (t) => {
  const lab = makeLab(t);
  const peer = await connect(lab, {
    answers: { elicitation: () => ({ action: "accept", content: { allow: "once" } }) },
  });
  const password = "tr0ub4dor&3";
  await peer.text("login", { user: "ada", password });
  await peer.failure("login", { user: "ada", password: [password] });
  assert.match(peer.questions[0].params.message, /ada/);
  for (const text of [peer.server.stdout, peer.server.stderr]) assert.ok(!text.includes(password), text);
  assert.deepEqual(stateFilesHolding(lab, password), []);
});

test("a secret argument hides no other part of what a person approves", async (t) => {
  const lab = makeLab(t);
  const peer = await connect(lab);
  const commandFor = async (args) => awaitingApproval(await peer.call("login", args)).command;
  assert.equal(await commandFor({ user: "ada", password: "hunter2" }), "login ada -p [masked]");
  assert.equal(await commandFor({ user: "ada; rm x", password: "; rm x" }), "login ada; rm x -p [masked]");
  assert.equal((await audit(lab)).at(-1).command, "login ada; rm x -p [masked]");

  await askAndApprove(lab, peer, ["login", { user: "ada", password: "hunter2" }], "--always");
  await commandFor({ user: "ada", password: "hunter3" });
  assert.equal(await peer.text("login", { user: "ada", password: "hunter2" }), "ada");
});

test("the last 50 long results are kept, and no other file is removed", async (t) => {
  const lab = makeLab(t);
  const mine = lab.write(path.join(lab.stateDir, "results/mine.txt"), "");
  const peer = await connect(lab);
  for (let count = 0; count < 52; count++) await peer.text("repeat", { text: "x", times: 40_000 });
  const files = filesBelow(path.dirname(mine));
  assert.deepEqual([files.length, files.includes(mine)], [51, true]);
});

test("the state folder is private to its owner", async (t) => {
  const lab = makeLab(t);
  await lab.output(["secret", "set", "database"], { input: "a long enough value" });
  await (await connect(lab)).text("remember", { text: "a" });
  for (const file of [lab.stateDir, ...filesBelow(lab.stateDir)]) assert.equal(statSync(file).mode & 0o077, 0, file);
});

test("a store that is newer, or damaged, is refused and left as it is", async (t) => {
  const lab = makeLab(t);
  const store = path.join(lab.stateDir, "toolhost.db");
  async function assertRefused(cause) {
    const before = readFileSync(store);
    for (const args of [["serve"], ["audit"]]) {
      const { code, stderr } = await lab.run(args);
      assert.notEqual(code, 0);
      assert.match(stderr, cause);
      assert.ok(stderr.includes(lab.stateDir), stderr);
    }
    assert.ok(readFileSync(store).equals(before));
  }
  await lab.output(["call", "remember", "text=kept"]);
  await alterStore(lab, "PRAGMA user_version = 999");
  await assertRefused(/999.*newer/);
  lab.write(store, "This is no database. ".repeat(500));
  await assertRefused(/database/);
});
