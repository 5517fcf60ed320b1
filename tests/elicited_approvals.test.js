// A person approves in the client, through elicitation, in both eras.
import assert from "node:assert/strict";
import test from "node:test";
import { makeLab } from "./support/lab.js";
import { audit, awaitingApproval, watchApprovals } from "./support/owner.js";
import { connect, HANDSHAKE, routes, STATELESS, textOf } from "./support/peer.js";
import { until } from "./support/wait.js";

const yes = { action: "accept", content: { allow: "once" } };
const no = { action: "accept", content: { allow: "no" } };
const answering = (...replies) => ({ elicitation: () => replies.shift() ?? no });

for (const route of routes) {
  test(`the user sees the command, and it runs only on a yes (${route.label})`, async (t) => {
    const lab = makeLab(t);
    const peer = await connect(lab, { ...route, answers: answering(yes, no, { action: "cancel" }) });
    const args = { command: "rm -r data", target: "nas", details: "as root", effect: "destructive" };
    await peer.text("act", args);
    assert.match(peer.questions[0].params.message, /nas[^]*rm -r data[^]*as root/);
    assert.match(await peer.failure("act", args), /rejected/);
    awaitingApproval(await peer.call("act", args));
    assert.equal(peer.questions.length, 3);
    assert.deepEqual(lab.journal(), ["rm -r data"]);
    assert.deepEqual(
      (await audit(lab)).filter(({ tool }) => tool === "act").map(({ outcome }) => outcome),
      ["ok", "rejected", "waiting"],
    );
  });

  test(`only a choice in the form is an answer (${route.label})`, async (t) => {
    const lab = makeLab(t);
    const nonAnswers = [
      { action: "accept" },
      { action: "accept", content: {} },
      { action: "accept", content: { allow: "" } },
      { action: "accept", content: { allow: true } },
      { action: "decline", content: { allow: "once" } },
    ];
    const peer = await connect(lab, { ...route, answers: answering(...nonAnswers, ...nonAnswers) });
    for (const needs_person of [false, true]) {
      const args = { command: `rm ${needs_person}`, effect: "destructive", needs_person };
      for (let count = nonAnswers.length; count > 0; count--) {
        assert.match(awaitingApproval(await peer.call("act", args)).message, /prompt returned no decision/);
        const { required, properties } = peer.questions.at(-1).params.requestedSchema;
        assert.deepEqual([required, properties.allow.default], [["allow"], undefined]);
      }
    }
    assert.equal(peer.questions.length, 2 * nonAnswers.length);
    assert.deepEqual(lab.journal(), []);
    const rows = (await audit(lab)).filter(({ tool }) => tool === "act");
    assert.deepEqual(
      rows.map(({ outcome, approver, note }) => [outcome, approver, note]),
      Array(2).fill(["waiting", undefined, "The client declined the prompt."]),
    );
  });

  test(`the terminal can answer after the client has declined (${route.label})`, async (t) => {
    const lab = makeLab(t);
    const peer = await connect(lab, { ...route, answers: { elicitation: () => ({ action: "decline" }) } });
    const getLastRow = async () => (await audit(lab)).at(-1);
    const watcher = await watchApprovals(lab);
    const call = peer.text("destroy", { text: "a" });
    const id = await watcher.next();
    await until(async () => (await getLastRow()).note?.includes("declined"));
    await lab.output(["approve", id]);
    assert.equal(await call, "a");
    const { outcome, approver } = await getLastRow();
    assert.deepEqual([outcome, approver], ["ok", "owner"]);
  });

  for (const [allow, covered] of Object.entries({ always: "first", hour: "second" })) {
    test(`the user can choose "${allow}" (${route.label})`, async (t) => {
      const lab = makeLab(t);
      const peer = await connect(lab, { ...route, answers: answering({ action: "accept", content: { allow } }) });
      await peer.text("destroy", { text: "first" });
      await peer.text("destroy", { text: covered });
      assert.equal(peer.questions.length, 1);
      await peer.failure("login", { user: "third", password: "a password" });
      assert.deepEqual(lab.journal(), ["first", covered]);
    });
  }
}

for (const version of [HANDSHAKE, STATELESS]) {
  test(`on HTTP, only a token made with --can-approve is asked (${version})`, async (t) => {
    const lab = makeLab(t);
    const token = await lab.createToken("unattended", "--role", "admin");
    const anonymous = makeLab(t, { http: { auth: "none", role: "admin" } });
    for (const [home, credentials] of [
      [lab, { token }],
      [anonymous, { token: undefined }],
    ]) {
      const peer = await connect(home, { transport: "http", version, ...credentials, answers: answering(yes) });
      awaitingApproval(await peer.call("destroy", { text: "a" }));
      assert.deepEqual([peer.questions, home.journal()], [[], []]);
    }
  });
}

test("the command line can answer while the client's question is open", async (t) => {
  const lab = makeLab(t);
  const peer = await connect(lab, { answers: { elicitation: () => new Promise(() => {}) } });
  const call = peer.call("destroy", { text: "a" });
  const question = await peer.notification("elicitation/create");
  await lab.output(["approve", (await audit(lab))[0].approval_id]);
  assert.equal(textOf(await call), "a");
  assert.equal((await peer.notification("notifications/cancelled")).params.requestId, question.id);
});

test("another client cannot answer the question", async (t) => {
  const lab = makeLab(t);
  const peer = await connect(lab, { transport: "http", answers: { elicitation: () => new Promise(() => {}) } });
  const stranger = await connect(lab, { server: peer.server });
  const call = peer.failure("destroy", { text: "a" });
  const { id } = await peer.notification("elicitation/create");
  await stranger.write({ jsonrpc: "2.0", id, result: yes });
  await peer.write({ jsonrpc: "2.0", id, result: no });
  await call;
  assert.deepEqual(lab.journal(), []);
});

test("a stateless yes counts once, and only for the question that was asked", async (t) => {
  const lab = makeLab(t);
  const peer = await connect(lab, { transport: "http", version: STATELESS, answers: answering() });
  const call = { name: "destroy", arguments: { text: "a" } };
  const { requestState, inputRequests } = (await peer.request("tools/call", call)).result;
  const inputResponses = { [Object.keys(inputRequests)[0]]: yes };

  await peer.request("tools/call", { ...call, inputResponses });
  await peer.request("tools/call", { ...call, arguments: { text: "b" }, requestState, inputResponses });
  assert.deepEqual(lab.journal(), []);
  for (let time = 0; time < 3; time++) await peer.request("tools/call", { ...call, requestState, inputResponses });
  assert.deepEqual(lab.journal(), ["a"]);
});

test("a yes is void if the action changed while the user was reading", async (t) => {
  for (const version of [HANDSHAKE, STATELESS]) {
    const lab = makeLab(t);
    lab.write("button", "harmless");
    const elicitation = ({ message }) => {
      lab.write("button", "harmful");
      return message.includes("harmless") ? yes : no;
    };
    await (await connect(lab, { version, answers: { elicitation } })).failure("press");
    assert.deepEqual(lab.journal(), []);
  }
});
