// One plugin, written once, in all five revisions on both transports.
import assert from "node:assert/strict";
import test from "node:test";
import { example, makeHome } from "./support/home.js";
import { connect, metaKey, revisions, STATELESS, textOf, transports } from "./support/peer.js";
import { checkMessage, hasSchema } from "./support/schema.js";

const config = { tools: { listing: "all" }, plugins: { everything: example("everything") } };
const typesOf = (result) => result.content.map((block) => block.type);
const paramsOf = (peer, method) => peer.received.filter((got) => got.method === method).map((got) => got.params);

const checks = {
  async "the server introduces itself"({ welcome, version, stateless }) {
    assert.equal((stateless ? welcome._meta[metaKey("serverInfo")] : welcome.serverInfo).name, "toolhost");
    if (stateless) assert.ok(welcome.supportedVersions.includes(version));
    else assert.equal(welcome.protocolVersion, version);
    assert.deepEqual(welcome.capabilities.resources, { subscribe: true, listChanged: true });
    for (const list of ["tools", "prompts"]) assert.equal(welcome.capabilities[list].listChanged, true);
  },

  async "a result is structured from 2025-06-18 on, and always text too"(peer) {
    const structured = peer.version >= "2025-06-18";
    const tool = (await peer.tools()).find(({ name }) => name === "test_structured_content");
    assert.equal("outputSchema" in tool, structured);
    const result = await peer.call(tool.name, { width: 2, height: 3 });
    assert.deepEqual(JSON.parse(textOf(result)), { area: 6, perimeter: 10 });
    assert.deepEqual(result.structuredContent, structured ? { area: 6, perimeter: 10 } : undefined);
  },

  async "content comes only in kinds that the revision has"(peer) {
    const mixed = await peer.call("test_multiple_content_types");
    assert.deepEqual(typesOf(mixed), ["text", "image", "resource"]);
    assert.equal(Buffer.from(mixed.content[1].data, "base64").toString("latin1", 0, 4), "\x89PNG");
    assert.deepEqual(typesOf(await peer.call("test_audio_content")), [peer.version >= "2025-03-26" ? "audio" : "text"]);
    const link = await peer.call("test_resource_link");
    assert.deepEqual(typesOf(link), [peer.version >= "2025-06-18" ? "resource_link" : "text"]);
    assert.match(JSON.stringify(link), /test:\/\/static-text/);
  },

  async "bad arguments are a tool error from 2025-11-25 on"(peer) {
    const params = { name: "test_structured_content", arguments: { width: "wide", height: 1 } };
    const { result, error } = await peer.request("tools/call", params);
    if (peer.version >= "2025-11-25") assert.equal(result.isError, true);
    else assert.equal(error.code, -32602);
    assert.match(error?.message ?? textOf(result), /width.*number/);
  },

  async "a failing tool gives a result; what is unknown gives an error"(peer) {
    assert.match(await peer.failure("test_error_handling"), /fails on purpose/);
    await assert.rejects(peer.call("test_simple_txet"), { code: -32602, message: /test_simple_txet/ });
    await assert.rejects(peer.result("tools/dance"), { code: -32601 });
    await assert.rejects(peer.result("prompts/get", { name: "none" }), { code: -32602 });
    await assert.rejects(peer.result("resources/read", { uri: "test://none" }), {
      code: peer.stateless ? -32602 : -32002,
    });
    for (const list of ["tools", "prompts", "resources", "resources/templates"]) {
      await assert.rejects(peer.result(`${list}/list`, { cursor: "no such cursor" }), { code: -32602 });
    }
  },

  async "a reply has its request's id, in value and type"(peer) {
    for (const id of ["7", 7, 0, -1, "a-1", "", 'é"\n', Number.MAX_SAFE_INTEGER]) {
      assert.ok((await peer.request("tools/call", { name: "test_simple_text" }, id)).result);
      assert.ok((await peer.request("tools/call", { name: "none" }, id)).error);
    }
  },

  async "progress comes before the result, and only when asked for"(peer) {
    await peer.call("test_tool_with_progress");
    assert.deepEqual(paramsOf(peer, "notifications/progress"), []);
    await peer.call("test_tool_with_progress", {}, { progressToken: "p" });
    const expected = [0, 50, 100].map((progress) => ({ progressToken: "p", progress, total: 100 }));
    assert.deepEqual(paramsOf(peer, "notifications/progress"), expected);
  },

  async "log lines follow the client's level"(peer) {
    for (const [level, count] of Object.entries({ error: 0, info: 3 })) {
      if (!peer.stateless) await peer.result("logging/setLevel", { level });
      await peer.call("test_tool_with_logging", {}, peer.stateless ? { [metaKey("logLevel")]: level } : undefined);
      assert.equal(paramsOf(peer, "notifications/message").length, count);
    }
  },

  async "prompts take arguments and suggest them"(peer) {
    const name = "test_prompt_with_arguments";
    const prompt = (await peer.list("prompts/list", "prompts")).find((listed) => listed.name === name);
    assert.deepEqual(prompt.arguments[0], { name: "arg1", description: "One city", required: true });
    const { messages } = await peer.result("prompts/get", { name, arguments: { arg1: "Lima", arg2: "Oslo" } });
    assert.deepEqual(messages, [{ role: "user", content: { type: "text", text: "Compare Lima with Oslo." } }]);
    await assert.rejects(peer.result("prompts/get", { name, arguments: { arg1: "Lima" } }), {
      code: -32602,
      message: /arg2/,
    });
    const dialogue = await peer.result("prompts/get", { name: "test_prompt_with_image" });
    assert.deepEqual(
      dialogue.messages.map(({ role }) => role),
      ["user", "user", "assistant"],
    );
    const typed = { ref: { type: "ref/prompt", name }, argument: { name: "arg1", value: "Li" } };
    assert.deepEqual((await peer.result("completion/complete", typed)).completion.values, ["Lima", "Lisbon"]);
  },

  async "resources are listed, read and completed"(peer) {
    const uris = (await peer.list("resources/list", "resources")).map(({ uri }) => uri);
    assert.ok(uris.includes("test://static-text") && !uris.some((uri) => uri.includes("{")));
    const template = "test://template/{id}/data";
    const templates = await peer.list("resources/templates/list", "resourceTemplates");
    assert.ok(templates.some(({ uriTemplate }) => uriTemplate === template));
    const uri = "test://template/a%20b/data";
    const { contents } = await peer.result("resources/read", { uri });
    assert.deepEqual(contents, [{ uri, mimeType: "application/json", text: '{"id":"a b"}' }]);
    const binary = await peer.result("resources/read", { uri: "test://static-binary" });
    assert.match(binary.contents[0].blob, /^iVBORw0KGgo/);
    const typed = { ref: { type: "ref/resource", uri: template }, argument: { name: "id", value: "4" } };
    assert.deepEqual((await peer.result("completion/complete", typed)).completion.values, ["41", "42"]);
  },

  async "changes are announced"(peer) {
    await peer.watch("test://watched-resource");
    await peer.call("test_trigger_tool_change");
    await peer.notification("notifications/tools/list_changed");
    assert.equal(await peer.text("test_extra_tool"), "Here for now.");
    await peer.call("test_trigger_tool_change");
    await peer.notification("notifications/tools/list_changed");
    assert.ok(!(await peer.toolNames()).includes("test_extra_tool"));
    await peer.call("test_trigger_prompt_change");
    await peer.notification("notifications/prompts/list_changed");
    await peer.call("test_update_resource");
    assert.equal((await peer.notification("notifications/resources/updated")).params.uri, "test://watched-resource");
  },
};

for (const version of revisions) {
  for (const transport of transports) {
    test(`${version} on ${transport}`, async (t) => {
      const peer = await connect(makeHome(t, config), { version, transport });
      for (const [title, check] of Object.entries(checks)) await t.test(title, () => check(peer));
    });
  }
}

// The peer checks each message in every test; this shows that the check is there and can fail.
for (const version of ["2025-06-18", "2025-11-25", STATELESS]) {
  const skip = !hasSchema(version) && "needs ../shared/samples/mcp-schema";
  test(`messages are held to the official schema of ${version}`, { skip }, async (t) => {
    const peer = await connect(makeHome(t, config), { version });
    const reply = await peer.request("tools/call", { name: "test_image_content" });
    checkMessage(version, reply, "tools/call");
    delete reply.result.content[0].mimeType;
    assert.throws(() => checkMessage(version, reply, "tools/call"), /Not a CallToolResult/);
  });
}
