// What plugins get beside tools: instructions, watches on documents, and identities for their previews.
import assert from "node:assert/strict";
import test from "node:test";
import { fixture, makeHome } from "./support/home.js";
import { askAndApprove, awaitingApproval } from "./support/owner.js";
import { connect } from "./support/peer.js";
import { until } from "./support/wait.js";

const withClerk = (t, settings) => makeHome(t, { plugins: { clerk: fixture("clerk", settings) } });

for (const isolate of [false, true]) {
  const where = isolate ? "in a child process" : "in toolhost's process";

  test(`a plugin ${where} adds to the instructions, and its watch follows other processes`, async (t) => {
    const home = withClerk(t, { isolate });
    const peer = await connect(home);
    assert.match(peer.welcome.instructions, /The clerk files everything twice\./);

    const sees = (text) => until(async () => (await peer.text("seen")) === text);
    await sees("no document");
    await home.output(["call", "file_note", "key=watched", "text=first"]);
    await sees("first");
    await peer.text("file_note", { key: "watched", text: "second" });
    await sees("second");
    await home.output(["call", "file_note", "key=watched", "text="]);
    await sees("no document");
  });

  test(`an approval is bound to the identity of a preview ${where}, which the run gets back`, async (t) => {
    const home = withClerk(t, { isolate });
    const peer = await connect(home);
    await askAndApprove(home, peer, ["deed", { meaning: "one-thing", remark: "a" }]);
    const other = await peer.call("deed", { meaning: "another-thing", remark: "a" });
    assert.doesNotMatch(JSON.stringify(awaitingApproval(other)), /another-thing/);
    assert.equal(await peer.text("deed", { meaning: "one-thing", remark: "b" }), "one-thing");
    awaitingApproval(await peer.call("deed", { meaning: "one-thing", remark: "b" }));
  });
}

test("a plugin that is off adds nothing to the instructions", async (t) => {
  const peer = await connect(withClerk(t, { enabled: false }));
  assert.doesNotMatch(peer.welcome.instructions, /clerk/);
});
