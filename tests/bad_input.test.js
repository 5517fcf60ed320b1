// Each bad message gets its error, and the server goes on.
import assert from "node:assert/strict";
import test from "node:test";
import { example } from "./support/home.js";
import { post } from "./support/http.js";
import { makeLab } from "./support/lab.js";
import { connect, rpc, transports } from "./support/peer.js";

const MiB = 1024 * 1024;
const PARSE_ERROR = -32700;
const INVALID_REQUEST = -32600;
const INVALID_PARAMS = -32602;

const pingWith = (json) => `{"jsonrpc":"2.0","id":1,"method":"ping","params":{"x":${json}}}`;
const nested = (depth) => pingWith("[".repeat(depth - 2) + "]".repeat(depth - 2));
const json = JSON.stringify;

// What is sent, the error's code, and the cause that its message must name.
const badMessages = {
  "a cut message": ['{"jsonrpc":"2.0","id":1,"method":', PARSE_ERROR],
  "no JSON at all": ["hello", PARSE_ERROR],
  "text after the message": [`${pingWith(1)} x`, PARSE_ERROR],
  "a NUL after the message": [`${pingWith(1)}\0x`, PARSE_ERROR],
  "invalid UTF-8": [Buffer.from(pingWith('"caf\xe9"'), "latin1"), PARSE_ERROR, /UTF-8/],
  "half a surrogate pair": [pingWith('"\\udc00"'), PARSE_ERROR],
  "a duplicate key": ['{"jsonrpc":"2.0","id":1,"method":"ping","method":"tools/list"}', PARSE_ERROR, /method/],
  "a duplicate key in another spelling": [pingWith('{"a":1,"\\u0061":2}'), PARSE_ERROR],
  "nesting of 65": [nested(65), PARSE_ERROR, /64/],
  "nesting of a million": [nested(1e6), PARSE_ERROR, /64/],
  "a number": ["42", INVALID_REQUEST],
  "an empty batch": ["[]", INVALID_REQUEST],
  "no jsonrpc member": [json({ id: 1, method: "ping" }), INVALID_REQUEST],
  "no method": [json({ jsonrpc: "2.0", id: 1 }), INVALID_REQUEST],
  "a method that is no string": [json(rpc(1, 5)), INVALID_REQUEST],
  "a null id": [json(rpc(null, "ping")), INVALID_REQUEST],
  "an id that is an object": [json(rpc({}, "ping")), INVALID_REQUEST],
  "an unknown method": [json(rpc(1, "tools/dance")), -32601, /tools\/dance/],
  "a call without a name": [json(rpc(1, "tools/call", {})), INVALID_PARAMS],
  "an unknown tool": [json(rpc(1, "tools/call", { name: "recal" })), INVALID_PARAMS, /recal\b/],
  "an unknown log level": [json(rpc(1, "logging/setLevel", { level: "loud" })), INVALID_PARAMS],
};

async function sendRaw(peer, bytes) {
  if (peer.server.url) return (await post(peer.server.url, bytes, peer.headers())).reply;
  peer.server.stdin.write(bytes);
  peer.server.stdin.write("\n");
  return peer.take((message) => !message.method, "a reply");
}

for (const transport of transports) {
  test(`bad messages on ${transport}`, async (t) => {
    const peer = await connect(makeLab(t), { transport });
    await peer.text("remember", { text: "kept" });
    for (const [title, [bytes, code, cause = /./]] of Object.entries(badMessages)) {
      await t.test(title, async () => {
        const { error } = await sendRaw(peer, bytes);
        assert.equal(error?.code, code, error?.message);
        assert.match(error.message, cause);
        assert.equal(await peer.text("recall"), "kept");
      });
    }
    assert.deepEqual((await sendRaw(peer, nested(64))).result, {});
  });

  test(`a message of nearly 16 MiB passes on ${transport}`, async (t) => {
    const peer = await connect(makeLab(t, { plugins: { echo: example("echo") } }), { transport });
    const message = "x".repeat(16 * MiB - 200);
    assert.ok((await peer.text("echo", { message })) === message);
  });

  test(`damaged messages never stop the server on ${transport}`, async (t) => {
    const peer = await connect(makeLab(t), { transport });
    const sound = Buffer.from(json(rpc(1, "tools/call", { name: "repeat", arguments: { text: "é\n", times: 3 } })));
    const noise = Buffer.from('{}[]",:\\0-e.ntf \x00\x7f\xc3\xff', "latin1");
    let seed = 1;
    const below = (limit) => (seed = (seed * 48271) % 2147483647) % limit;
    for (let round = 0; round < 300; round++) {
      const damaged = Buffer.from(sound);
      for (let hits = 1 + below(3); hits > 0; hits--) damaged[below(damaged.length)] = noise[below(noise.length)];
      if (peer.server.url)
        assert.ok((await post(peer.server.url, damaged, peer.headers())).status < 500, String(damaged));
      else peer.server.stdin.write(Buffer.concat([damaged, Buffer.from("\n")]));
    }
    assert.equal(await peer.text("repeat", { text: "a" }), "aa");
  });
}

test("a line past 16 MiB is refused before it ends, and the next one is served", async (t) => {
  const peer = await connect(makeLab(t));
  peer.server.stdin.write(pingWith(`"${"x".repeat(17 * MiB)}`));
  assert.match((await peer.take((message) => message.error)).error.message, /16 MiB/);
  peer.server.stdin.write('"}}\n');
  assert.deepEqual(await peer.result("ping"), {});
  assert.equal(peer.received.filter((message) => message.error).length, 1);
});

for (const size of [16 * MiB, 40 * MiB]) {
  test(`a request with ${size} bytes of text is refused by its id, wherever that stands`, async (t) => {
    const peer = await connect(makeLab(t));
    const params = { id: "inner", x: "x".repeat(size) };
    peer.server.stdin.write(`${json({ id: "first", jsonrpc: "2.0", method: "ping", params })}\r\n`);
    peer.server.stdin.write(`${json({ method: "ping", params, jsonrpc: "2.0", id: "last" })}\r\n`);
    assert.deepEqual(await peer.result("ping"), {});
    assert.deepEqual(
      peer.received.filter((message) => message.error).map((message) => message.id),
      ["first", "last"],
    );
  });
}

test("a secret in arguments of the wrong shape stays out of the audit log", async (t) => {
  const lab = makeLab(t);
  const peer = await connect(lab);
  await peer.failure("run_command", { command: "true", env: ["API_KEY=hunter2"] });
  await peer.failure("run_command", { command: "true", environment: '{"DB_PASSWORD": "hunter2"}' });
  const log = await lab.output(["audit", "--json"]);
  assert.equal(log.match(/"invalid"/g).length, 2);
  assert.doesNotMatch(log, /hunter2/);
});

test("an error about arguments names the field, and nothing runs", async (t) => {
  const lab = makeLab(t);
  const peer = await connect(lab);
  assert.match(await peer.failure("repeat", { text: "a", times: "5x" }), /times.*integer/);
  assert.match(await peer.failure("repeat", { text: "a", times: 0 }), /times.*\b1\b/);
  assert.match(await peer.failure("repeat", { text: "a", tiems: 2 }), /tiems.*times/);
  assert.match(await peer.failure("change", {}), /text/);
  assert.match(await peer.failure("act", { command: "a", effect: "large" }), /effect.*mutate/);
  await peer.refusal("change", ["a"]);
  assert.deepEqual(lab.journal(), []);
});

test("a number that comes as a string counts as the number", async (t) => {
  const peer = await connect(makeLab(t));
  assert.equal(await peer.text("repeat", { text: "a", times: "500" }), "a".repeat(500));
});

test("a result is valid UTF-8 and of bounded size, whatever the tool returns", async (t) => {
  const peer = await connect(makeLab(t));
  assert.equal(await peer.text("not_utf8"), "caf\ufffd ok");
  assert.equal((await peer.text("repeat", { text: "é", times: 30_000 })).length, 30_000);
  const cut = (await peer.call("repeat", { text: "é", times: 100_000 })).content.map(({ text }) => text).join("");
  assert.ok(cut.length <= 30_000, `${cut.length} characters`);
  assert.match(cut, /^é{1000}[^\ufffd]*[a-z][^\ufffd]*$/, "it says that it was cut");
  assert.match(await peer.failure("misbehave", { text: "throw" }), /thrown on purpose/);
});
