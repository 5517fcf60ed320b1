// What a plugin with `owner = true` does for a person whom it has signed in.
import assert from "node:assert/strict";
import { test } from "node:test";
import { openDesk } from "./support/desk.js";
import { bearer, post } from "./support/http.js";
import { alterStore, audit, stateFilesHolding } from "./support/owner.js";
import { connect, rpc, textOf } from "./support/peer.js";
import { until } from "./support/wait.js";

const admin = { id: "user:admin", role: "admin" };
const destroy = (text, person = admin) => ({ ...person, tool: "destroy", arguments: { text } });
const card = (ask) => until(async () => (await ask("/desk/approvals"))[0]);
const answer = (ask, id, how, role = "admin") => ask("/desk/approvals", { id, answer: how, by: "user:x", role });

test("an actor has its role's tools, less those that it goes without", async (t) => {
  const { lab, ask } = await openDesk(t);
  const operator = { id: "user:op", role: "operator", without: ["loo*"] };
  const names = (await ask("/desk/act", operator)).map((tool) => tool.name);
  assert.deepEqual(
    ["look", "change", "destroy"].filter((name) => names.includes(name)),
    ["change"],
  );
  assert.equal((await ask("/desk/act", destroy("a", operator))).fault, "unknown_tool");
  const wrapped = { ...operator, tool: "call_tool", arguments: { name: "look", arguments: { text: "b" } } };
  assert.equal((await ask("/desk/act", wrapped)).isError, true);
  await ask("/desk/act", { ...operator, tool: "change", arguments: { text: "c" } });
  assert.deepEqual(lab.journal(), ["c"]);
  assert.equal((await audit(lab)).at(-1).caller, "user:op");
});

test("an actor cannot pass for the owner or a client, and needs `owner = true`", async (t) => {
  const { ask } = await openDesk(t);
  for (const id of ["owner", "token:desk", "stdio:code", "user:"]) {
    assert.match(await ask("/desk/act", { id, role: "admin" }), /KIND:NAME/);
  }
  const stranger = await openDesk(t, { owner: false });
  assert.match(await stranger.ask("/desk/act", admin), /owner = true/);
  assert.match(await stranger.ask("/desk/token", { name: "x", change: "create" }), /owner = true/);
});

test("an actor's call waits for a person who has the role", async (t) => {
  const { lab, ask } = await openDesk(t);
  const result = ask("/desk/act", { ...destroy("a\u202Eb"), tag: "click-1" });
  const { id, tag, role, command } = await card(ask);
  assert.deepEqual([tag, role], ["click-1", "admin"]);
  assert.match(command, /a\\u\{202e\}b/);
  assert.match(await answer(ask, id, "once", "operator"), /takes the admin role/);
  assert.deepEqual(lab.journal(), []);
  await answer(ask, id, "once");
  assert.equal(textOf(await result), "a\u202Eb");

  const rejected = ask("/desk/act", destroy("c"));
  await answer(ask, (await card(ask)).id, "reject");
  assert.equal((await rejected).fault, "refused");
  assert.equal(lab.journal().length, 1);
});

test("five minutes of silence reject an actor's call, and leaving takes its card away", async (t) => {
  const { lab, ask } = await openDesk(t);
  const unanswered = ask("/desk/act", destroy("a"));
  await card(ask);
  await alterStore(lab, "UPDATE approvals SET expires = expires - 300000");
  assert.match(textOf(await unanswered), /Nobody answered within five minutes/);
  assert.equal((await audit(lab)).at(-1).outcome, "expired");

  const leaving = new AbortController();
  const left = ask("/desk/act", destroy("b"), { signal: leaving.signal });
  await card(ask);
  leaving.abort();
  await assert.rejects(left);
  await until(async () => (await ask("/desk/approvals")).length === 0);
  assert.deepEqual(lab.journal(), []);
});

test("while a stream watches, another process's call waits and is shown", async (t) => {
  const { lab, ask, listen } = await openDesk(t);
  const stream = await listen("/desk/events");
  const result = (await connect(lab)).text("destroy", { text: "a" });
  let approvals = [];
  while (approvals.length === 0) ({ approvals } = await stream.next());
  await answer(ask, approvals[0].id, "always");
  assert.equal(await result, "a");
  assert.deepEqual(await answer(ask, approvals[0].id, "revoke"), []);
  stream.close();
});

test("an actor's endpoint takes its token alone, until the actor ends", async (t) => {
  const { lab, server, token: stored, ask, listen } = await openDesk(t, {}, { http: { auth: "none" } });
  const stream = await listen("/desk/endpoint", { ...admin, tag: "chat:1" });
  const { url, token } = await stream.next();
  const status = async (where, text) => (await post(where, rpc(1, "ping"), bearer(text))).status;
  assert.deepEqual([await status(url), await status(url, stored), await status(server.url, token)], [401, 401, 401]);

  const peer = await connect(lab, { server: { url }, token });
  const result = peer.text("destroy", { text: "a" });
  const { id, tag, caller } = await card(ask);
  assert.deepEqual([tag, caller], ["chat:1", admin.id]);
  await answer(ask, id, "once");
  assert.equal(await result, "a");
  assert.deepEqual(stateFilesHolding(lab, token), []);

  await lab.hold(peer, "gate");
  stream.close();
  await lab.noted("cancelled gate");
  assert.equal(await status(url, token), 401);
});

test("new access for a token counts at once, for its calls under way too", async (t) => {
  const { lab, server, ask } = await openDesk(t);
  const change = (how, access) => ask("/desk/token", { name: "app", change: how, by: "user:x", ...access });
  const token = await change("create", { role: "operator" });
  await lab.hold(await connect(lab, { server, token }), "gate", "hold_change");
  await change("update", { tools: ["look"] });
  await lab.noted("cancelled gate");
  const tools = await (await connect(lab, { server, token })).list("tools/list", "tools");
  assert.deepEqual(
    tools.map((tool) => tool.name),
    ["look"],
  );
  const row = (await audit(lab)).find(({ tool }) => tool === "token update");
  assert.deepEqual([row.caller, row.command, row.note], ["user:x", "app", "look"]);
});
