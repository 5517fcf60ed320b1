// A plugin's questions to the user, the model and for roots: by request in one era, by retry in the other.
import assert from "node:assert/strict";
import test from "node:test";
import { example, makeHome } from "./support/home.js";
import { connect, routes, STATELESS, textOf } from "./support/peer.js";

const configWith = (isolate) => ({ plugins: { everything: example("everything", { isolate }) } });
const tool = (name) => `test_input_required_result_${name}`;
const accept = (content) => ({ action: "accept", content });

const answers = {
  elicitation({ requestedSchema }) {
    const known = { name: "Ada", color: "green", context: "a proof", ok: true };
    return accept(Object.fromEntries(Object.keys(requestedSchema.properties).map((key) => [key, known[key]])));
  },
  sampling: () => ({ role: "assistant", model: "none", content: { type: "text", text: "Paris" } }),
  roots: () => ({ roots: [{ uri: "file:///project" }] }),
};

for (const route of routes) {
  for (const isolate of [false, true]) {
    test(`each question is asked once and answered (${route.label}${isolate ? ", isolated" : ""})`, async (t) => {
      const peer = await connect(makeHome(t, configWith(isolate)), { ...route, answers });
      assert.equal(await peer.text(tool("multi_round")), "Ada likes green.");
      assert.equal(await peer.text(tool("sampling")), "The model answered: Paris");
      assert.equal(await peer.text(tool("list_roots")), "The client has open: file:///project");
      const atOnce = await peer.text(tool("multiple_inputs"));
      for (const answer of ["Ada", "Paris", "file:///project"]) assert.ok(atOnce.includes(answer), atOnce);
      const prompt = await peer.result("prompts/get", { name: tool("prompt") });
      assert.equal(prompt.messages[0].content.text, "Help me with a proof.");
      assert.equal(peer.questions.length, 8);
    });
  }

  test(`a user may decline, and a wrong answer fails the call (${route.label})`, async (t) => {
    const replies = [{ action: "decline" }, { action: "cancel" }, accept({ name: ["Ada"] })];
    const peer = await connect(makeHome(t, configWith(false)), {
      ...route,
      answers: { elicitation: () => replies.shift() },
    });
    assert.equal(await peer.text(tool("elicitation")), "The user declined.");
    assert.equal(await peer.text(tool("elicitation")), "The user declined.");
    assert.match(await peer.failure(tool("elicitation")), /name.*string/);
  });

  test(`a client is asked only what it can answer (${route.label})`, async (t) => {
    const peer = await connect(makeHome(t, configWith(false)), { ...route, answers: { roots: answers.roots } });
    await peer.text(tool("capabilities"));
    const { result, error } = await peer.request("tools/call", { name: "test_missing_capability" });
    if (peer.stateless)
      assert.deepEqual([error.code, error.data], [-32021, { requiredCapabilities: { sampling: {} } }]);
    else assert.match(result.isError && textOf(result), /sampling/);
    assert.deepEqual(
      peer.questions.map(({ method }) => method),
      ["roots/list"],
    );
  });
}

test("revisions before 2025-06-18 get no form, whatever the client declares", async (t) => {
  const peer = await connect(makeHome(t, configWith(false)), { version: "2025-03-26", answers });
  assert.match(await peer.failure(tool("elicitation")), /elicitation/);
  assert.deepEqual(peer.questions, []);
});

test("a client's error in place of an answer fails the call", async (t) => {
  const sampling = () => Promise.reject(new Error("The model is away."));
  const peer = await connect(makeHome(t, configWith(false)), { answers: { sampling } });
  assert.match(await peer.failure(tool("sampling")), /did not answer/);
});

test("request state holds only unaltered, and for the same caller, tool and arguments", async (t) => {
  const home = makeHome(t, configWith(false));
  const peer = await connect(home, { transport: "http", version: STATELESS, answers });
  const stranger = await connect(home, { server: peer.server, version: STATELESS, answers });
  const call = { name: "test_sampling", arguments: { prompt: "Capital?" } };
  const { requestState } = (await peer.request("tools/call", call)).result;
  const retry = { ...call, requestState, inputResponses: { answer: answers.sampling() } };

  const middle = requestState.length >> 1;
  const altered =
    requestState.slice(0, middle) + (requestState[middle] === "a" ? "b" : "a") + requestState.slice(middle + 1);
  for (const [sender, change] of [
    [peer, { requestState: altered }],
    [peer, { requestState: requestState.slice(0, -2) }],
    [peer, { arguments: { prompt: "Another?" } }],
    [peer, { name: "test_missing_capability", arguments: {} }],
    [stranger, {}],
  ]) {
    assert.equal(
      (await sender.request("tools/call", { ...retry, ...change })).error?.code,
      -32602,
      JSON.stringify(change),
    );
  }

  const unanswered = await peer.request("tools/call", { ...retry, inputResponses: {} });
  assert.deepEqual(Object.keys(unanswered.result.inputRequests), ["answer"]);
  retry.requestState = unanswered.result.requestState;
  assert.equal(textOf((await peer.request("tools/call", retry)).result), "The model answered: Paris");
});
