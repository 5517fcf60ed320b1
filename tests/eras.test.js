// What is particular to the handshake era, and to the stateless one.
import assert from "node:assert/strict";
import test from "node:test";
import { example, makeHome } from "./support/home.js";
import { post, serveHttp } from "./support/http.js";
import { connect, HANDSHAKE, metaKey, rpc, STATELESS, StdioPeer, transports } from "./support/peer.js";

const config = { plugins: { everything: example("everything") } };
const simpleCall = { name: "test_simple_text" };

test("an unknown revision is answered with the newest that has a handshake", async (t) => {
  const peer = new StdioPeer(makeHome(t).start(["serve"]), { version: "2031-01-01" });
  assert.deepEqual(await peer.result("ping"), {});
  assert.equal((await peer.initialize()).protocolVersion, HANDSHAKE);
});

test("one stdio process serves both eras, message by message", async (t) => {
  const peer = await connect(makeHome(t, config));
  const _meta = { [metaKey("protocolVersion")]: STATELESS, [metaKey("clientCapabilities")]: {} };
  assert.equal((await peer.result("tools/call", { ...simpleCall, _meta })).resultType, "complete");
  assert.equal((await peer.result("tools/call", simpleCall)).resultType, undefined);
});

for (const transport of transports) {
  test(`2025-03-26 takes a batch on ${transport}`, async (t) => {
    const peer = await connect(makeHome(t, config), { transport, version: "2025-03-26" });
    const notification = { jsonrpc: "2.0", method: "notifications/roots/list_changed" };
    peer.write([rpc(1, "ping"), notification, rpc(2, "tools/call", simpleCall), rpc(3, "nothing")]);
    const replies = (await peer.take(Array.isArray)).sort((a, b) => a.id - b.id);
    assert.deepEqual(
      replies.map(({ id, error }) => [id, error?.code]),
      [
        [1, undefined],
        [2, undefined],
        [3, -32601],
      ],
    );
  });

  test(`an unsubscribed resource is not announced on ${transport}`, async (t) => {
    const peer = await connect(makeHome(t, config), { transport });
    await peer.watch("test://watched-resource");
    assert.deepEqual(await peer.result("resources/unsubscribe", { uri: "test://watched-resource" }), {});
    await peer.call("test_update_resource");
    await peer.call("test_trigger_tool_change");
    await peer.notification("notifications/tools/list_changed");
    assert.ok(!peer.received.some(({ method }) => method === "notifications/resources/updated"));
  });

  test(`the stateless era refuses what it has dropped or lacks, on ${transport}`, async (t) => {
    const peer = await connect(makeHome(t, config), { transport, version: STATELESS });
    for (const method of ["initialize", "ping", "logging/setLevel", "resources/subscribe", "resources/unsubscribe"]) {
      await assert.rejects(peer.result(method), { code: -32601 }, method);
    }
    await assert.rejects(peer.result("tools/list", { _meta: { [metaKey("clientCapabilities")]: undefined } }), {
      code: -32602,
    });
    peer.version = "2031-01-01";
    const { error } = await peer.request("tools/list");
    assert.equal(error.code, -32022);
    assert.equal(error.data.requested, "2031-01-01");
    assert.ok(error.data.supported.includes(STATELESS));
  });

  test(`a listen for too many URIs is refused, known or not, on ${transport}`, async (t) => {
    const peer = await connect(makeHome(t, config), { transport, version: STATELESS });
    const notifications = { resourceSubscriptions: Array(1001).fill("test://unknown") };
    const { error } = await peer.request("subscriptions/listen", { notifications });
    assert.match(error.message, /1000 URIs/);
  });

  test(`a stateless listener hears only what it asked for, on ${transport}`, async (t) => {
    const peer = await connect(makeHome(t, config), { transport, version: STATELESS });
    const id = peer.send("subscriptions/listen", { notifications: { promptsListChanged: true } });
    const acknowledged = await peer.notification("notifications/subscriptions/acknowledged");
    assert.deepEqual(acknowledged.params.notifications, { promptsListChanged: true });
    for (const tool of ["trigger_tool_change", "update_resource", "tool_with_logging", "trigger_prompt_change"]) {
      await peer.call(`test_${tool}`);
    }
    const change = await peer.notification("notifications/prompts/list_changed");
    assert.equal(change.params._meta[metaKey("subscriptionId")], id);
    assert.deepEqual(
      peer.received.filter(({ method }) => method),
      [acknowledged, change],
    );
  });

  test(`a list that depends on the caller may not be cached for others, on ${transport}`, async (t) => {
    const peer = await connect(makeHome(t, config), { transport, version: STATELESS });
    for (const list of ["tools", "prompts", "resources", "resources/templates"]) {
      assert.equal((await peer.result(`${list}/list`)).cacheScope, "private");
    }
  });
}

test("later revisions refuse a batch", async (t) => {
  const peer = await connect(makeHome(t), { version: "2025-06-18" });
  peer.write([rpc(1, "ping")]);
  assert.equal((await peer.take((message) => message.error)).error.code, -32600);
});

test("stateless headers must say what the body says", async (t) => {
  const peer = await connect(makeHome(t, config), { transport: "http", version: STATELESS });
  const call = peer.message("tools/call", simpleCall);
  const send = (headers) => post(peer.server.url, call, headers);
  for (const [header, other] of Object.entries({
    "mcp-protocol-version": HANDSHAKE,
    "mcp-method": "tools/list",
    "mcp-name": "test_image_content",
  })) {
    const without = peer.headers(call);
    delete without[header];
    for (const headers of [without, { ...without, [header]: other }]) {
      const { status, reply } = await send(headers);
      assert.deepEqual([status, reply.error.code, reply.id], [400, -32020, call.id], header);
    }
  }
  const encoded = await send({ ...peer.headers(call), "mcp-name": `=?base64?${btoa(simpleCall.name)}?=` });
  assert.equal(encoded.status, 200);
  assert.equal(encoded.headers["mcp-session-id"], undefined);
  const unknown = peer.message("tools/dance");
  assert.equal((await post(peer.server.url, unknown, peer.headers(unknown))).status, 404);
});

test("an HTTP session is needed, can be ended, and belongs to its token", async (t) => {
  const home = makeHome(t);
  const peer = await connect(home, { transport: "http" });
  const status = async (headers, message = rpc(1, "tools/list"), options = {}) =>
    (await post(peer.server.url, message, headers, options)).status;
  const { "mcp-session-id": session, ...without } = peer.headers();
  assert.match(session, /^[\x21-\x7e]{16,}$/);
  assert.equal(await status(peer.headers()), 200);
  assert.equal(await status(peer.headers(), { jsonrpc: "2.0", method: "notifications/initialized" }), 202);
  assert.equal(await status(without), 400);
  assert.equal(await status({ ...without, "mcp-session-id": "unknown" }), 404);
  assert.equal(await status({ ...peer.headers(), "mcp-protocol-version": "1999-01-01" }), 400);
  const other = await home.createToken("other", "--role", "admin");
  assert.equal(await status({ ...peer.headers(), authorization: `Bearer ${other}` }), 404);
  assert.ok((await status(peer.headers(), "", { method: "DELETE" })) < 300);
  assert.equal(await status(peer.headers()), 404);
});

test("a session from before a restart gets 404, so that the client starts again", async (t) => {
  const home = makeHome(t);
  const peer = await connect(home, { transport: "http" });
  await peer.server.stop();
  const { url } = await serveHttp(home);
  assert.equal((await post(url, rpc(1, "tools/list"), peer.headers())).status, 404);
});
