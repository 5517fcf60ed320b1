// Plugins built against the kept version 1 header (tests/abi) must go on working.
import assert from "node:assert/strict";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { fixture, makeHome, root } from "./support/home.js";
import { askAndApprove, awaitingApproval } from "./support/owner.js";
import { connect } from "./support/peer.js";

test("the frozen extensions keep their ids", () => {
  const folder = path.join(root, "sdk/include/toolhost/ext");
  const headers = readdirSync(folder).filter((name) => name.endsWith(".h"));
  const text = headers.map((name) => readFileSync(path.join(folder, name), "utf8")).join("");
  const ids = [...text.matchAll(/^#define \w+ "toolhost\.(.*)\/1"$/gm)].map((match) => match[1]);
  assert.equal(
    ids.sort().join(" "),
    "audit caller client completion instructions prompt resource resources secrets service services settings store store-watch",
  );
});

for (const isolate of [false, true]) {
  const place = isolate ? "isolated" : "in-process";

  test(`a version 1 plugin in C, ${place}`, async (t) => {
    const home = makeHome(t, { plugins: { old: fixture("frozen_c", { isolate }) } });
    const peer = await connect(home);
    const inspect = async (args) => (await peer.call("inspect", args)).content[0].text;
    assert.equal(await inspect({}), "absent");
    assert.equal(await inspect({ value: 'a "b"\n\0c' }), 'a "b"\n\0c');
    assert.equal(await inspect({ value: [1, null] }), "[1,null]");
    assert.deepEqual((await peer.call("inspect", { value: 1 })).structuredContent, { value: 1 });

    assert.equal(awaitingApproval(await peer.call("retire")).command, "withdraw inspect");
    await askAndApprove(home, peer, ["retire", {}]);
    assert.equal(await peer.failure("retire"), "gone");
    await peer.notification("notifications/tools/list_changed");
    assert.match(await peer.refusal("inspect"), /Unknown tool/);

    peer.server.stdin.end();
    await peer.server.ended();
    assert.match(peer.server.stderr, /warning: old: withdrawn/);
    assert.match(peer.server.stderr, /released\n.*stopped\n/s);
  });

  const released = fixture("released_sdk_plugin", { isolate });
  const skip = !existsSync(released.path) && "it needs the repository's history";
  test(`a plugin built with the released SDK, ${place}`, { skip }, async (t) => {
    const home = makeHome(t, { plugins: { released } });
    const elicitation = () => ({ action: "accept", content: { name: "Ada" } });
    const peer = await connect(home, { answers: { elicitation } });
    assert.equal(await peer.text("test_input_required_result_elicitation"), "Hello, Ada!");
    assert.match(await peer.failure("test_error_handling"), /fails on purpose/);
    assert.notEqual((await peer.result("resources/read", { uri: "test://static-text" })).contents[0].text, "");
    assert.equal((await peer.result("prompts/get", { name: "test_simple_prompt" })).messages[0].role, "user");
  });

  test(`a version 1 plugin in C++ that answers later, ${place}`, async (t) => {
    const peer = await connect(makeHome(t, { plugins: { old: fixture("frozen_cpp", { isolate }) } }));
    const waiting = peer.send("tools/call", { name: "defer", arguments: { forever: true } });
    await peer.server.printed(/old: waiting/);
    assert.equal(await peer.text("defer"), "later");
    peer.cancel(waiting);
    await peer.server.printed(/old: cancelled/);
  });
}
