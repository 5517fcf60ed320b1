// Editing a token's access while its client is connected.
import assert from "node:assert/strict";
import test from "node:test";
import { ToolListChangedNotificationSchema } from "@modelcontextprotocol/sdk/types.js";
import { officialClient } from "./support/clients.js";
import { serveConsole } from "./support/console.js";
import { approve } from "./support/deck.js";
import { bearer, post } from "./support/http.js";
import { makeLab } from "./support/lab.js";
import { watchApprovals } from "./support/owner.js";
import { connect, HANDSHAKE, rpc, STATELESS, textOf } from "./support/peer.js";
import { until } from "./support/wait.js";

const listChanged = "notifications/tools/list_changed";

/** Creates the token "app" through the console's API. */
async function startWithToken(t, access) {
  const lab = makeLab(t, { plugins: { console: {}, openapi: {} } });
  const site = await serveConsole(lab);
  const admin = await site.signIn();
  const changeToken = (change, fields) => admin.json("token", { name: "app", change, ...fields });
  const { token } = await changeToken("create", access);
  const connectPeer = (options) => connect(lab, { server: site.server, token, ...options });
  return { lab, site, admin, token, changeToken, connectPeer };
}

for (const version of [HANDSHAKE, STATELESS]) {
  test(`${version}: an added tool is announced, and a removed one cancels only its own calls`, async (t) => {
    const { lab, changeToken, connectPeer } = await startWithToken(t, { tools: ["hold", "hold_change"] });
    const peer = await connectPeer({ version });
    await peer.watch();
    const kept = await lab.hold(peer, "kept");
    const removed = await lab.hold(peer, "removed", "hold_change");

    await changeToken("update", { tools: ["hold", "hold_change", "look"] });
    await peer.notification(listChanged);
    assert.equal(await peer.text("look", { text: "added" }), "added");
    assert.deepEqual(lab.journal(), ["holding kept", "holding removed", "added"]);

    await changeToken("update", { tools: ["hold", "look"] });
    assert.match(await peer.refusal("hold_change", { text: "again" }), /Unknown tool/);
    await peer.notification(listChanged);
    assert.match((await peer.reply(removed)).error.message, /no longer covers/);
    await lab.noted("cancelled removed");
    lab.open("kept");
    assert.ok((await peer.reply(kept)).result);
    assert.ok(!lab.journal().includes("cancelled kept"));
  });
}

test("the official client keeps its session when a tool is added to the recommended selection", async (t) => {
  const { lab, site, token, changeToken } = await startWithToken(t, {});
  const client = await officialClient(lab, { url: site.server.url, token });
  const listToolNames = async () => (await client.listTools()).tools.map(({ name }) => name);
  const recommended = await listToolNames();
  let notificationCount = 0;
  client.setNotificationHandler(ToolListChangedNotificationSchema, () => void notificationCount++);
  // The client opens its event stream in the background, so an early notification may find no stream.
  let addedTool;
  await until(async () => {
    addedTool = addedTool === "change" ? "destroy" : "change";
    await changeToken("update", { tools: [...recommended, addedTool] });
    return notificationCount > 0;
  });
  assert.deepEqual((await listToolNames()).sort(), [...recommended, addedTool].sort());
});

test("a lowered role applies at once, and regenerating or revoking ends the session", async (t) => {
  const { lab, site, changeToken, connectPeer } = await startWithToken(t, { role: "operator" });
  const peer = await connectPeer();
  await peer.watch();
  await lab.hold(peer, "gate", "hold_change");
  await changeToken("update", { role: "viewer" });
  await peer.refusal("change", { text: "refused" });
  await peer.notification(listChanged);
  await lab.noted("cancelled gate");
  assert.equal(await peer.text("look", { text: "allowed" }), "allowed");

  const getPingStatus = async (token, { session }) =>
    (await post(site.server.url, rpc(1, "ping"), { ...bearer(token), "mcp-session-id": session })).status;
  const { token } = await changeToken("regenerate");
  assert.deepEqual([await getPingStatus(peer.token, peer), await getPingStatus(token, peer)], [401, 404]);
  const next = await connectPeer({ token });
  assert.equal(await getPingStatus(token, next), 200);
  await changeToken("revoke");
  assert.equal(await getPingStatus(token, next), 401);
});

test("a call that waits for approval, and a REST call, survive an added tool", async (t) => {
  const { lab, site, token, changeToken, connectPeer } = await startWithToken(t, { tools: ["destroy", "hold"] });
  const watcher = await watchApprovals(lab);
  const waiting = (await connectPeer()).call("destroy", { text: "approved" });
  const approvalId = await watcher.next();
  const rest = post(`${site.origin}/hold`, { text: "gate" }, bearer(token));
  await lab.noted("holding gate");

  const observer = await connectPeer();
  await observer.watch();
  await changeToken("update", { tools: ["destroy", "hold", "look"] });
  await observer.notification(listChanged);
  await lab.output(["approve", approvalId]);
  assert.equal(textOf(await waiting), "approved");
  lab.open("gate");
  assert.equal((await rest).status, 200);
  assert.ok(!lab.journal().includes("cancelled gate"));
});

test("an elicitation answer does not count after can_approve is removed", async (t) => {
  const { lab, changeToken, connectPeer } = await startWithToken(t, { role: "admin", can_approve: true });
  for (const version of [HANDSHAKE, STATELESS]) {
    await changeToken("update", { role: "admin", can_approve: true });
    async function elicitation(params) {
      await changeToken("update", { role: "admin", can_approve: false });
      return approve(params);
    }
    const peer = await connectPeer({ version, answers: { elicitation } });
    assert.match(await peer.failure("destroy", { text: version }), /requires_confirmation/);
    assert.equal(peer.questions.length, 1);
  }
  assert.deepEqual(lab.journal(), []);
});

test("a token's list takes only tool names, and keeps those of a disabled plugin", async (t) => {
  const { lab, admin, changeToken } = await startWithToken(t, { tools: ["look", "list_buttons"] });
  for (const name of ["list_buton", "look, change", "run_command(git*)", "list_*", "call_tool", ""]) {
    for (const request of [
      { change: "create", name: "new" },
      { change: "update", name: "app" },
    ]) {
      assert.match((await admin.send("token", { ...request, tools: [name] })).json.error, /There is no tool/, name);
    }
  }
  await admin.json("setting", { key: "plugins.buttons.enabled", value: false });
  await changeToken("update", { tools: ["list_buttons", "change"] });
  const { findings } = JSON.parse((await lab.run(["doctor", "--json"])).stdout);
  assert.match(findings.find(({ subject }) => subject === "token app").message, /"list_buttons", which is not/);
});
