// Who may see and call what, and which calls ask first.
import assert from "node:assert/strict";
import test from "node:test";
import { example } from "./support/home.js";
import { makeLab } from "./support/lab.js";
import { audit, awaitingApproval } from "./support/owner.js";
import { connect, textOf } from "./support/peer.js";

const tools = ["look", "change", "destroy", "admin_look"];
const never = { policy: { approval: "never" } };

/** What becomes of a call: "runs", "asks" or "refused". It has run only if the journal says so. */
async function fateOf(lab, peer, name, args = { text: name }) {
  const before = lab.journal().length;
  const { result } = await peer.request("tools/call", { name, arguments: args });
  if (lab.journal().length > before) return "runs";
  return result && textOf(result).includes("requires_confirmation") ? "asks" : "refused";
}

async function fates(lab, peer) {
  const found = [];
  for (const tool of tools) found.push(await fateOf(lab, peer, tool));
  return found;
}

async function assertAccess(lab, peer, expected) {
  const listed = await peer.toolNames();
  assert.deepEqual(
    tools.filter((tool) => listed.includes(tool)),
    expected,
  );
  assert.deepEqual(
    await fates(lab, peer),
    tools.map((tool) => (expected.includes(tool) ? "runs" : "refused")),
  );
}

const tokenPeer = async (lab, ...options) =>
  connect(lab, { transport: "http", token: await lab.createToken("client", ...options) });

for (const [role, expected] of Object.entries({ viewer: ["look"], operator: ["look", "change"], admin: tools })) {
  test(`the ${role} role lists and runs just its own tools`, async (t) => {
    const lab = makeLab(t, { ...never, stdio: { role } });
    await assertAccess(lab, await connect(lab), expected);
    await assertAccess(lab, await tokenPeer(lab, "--role", role), expected);
  });
}

test("a token with a list has exactly those tools", async (t) => {
  const lab = makeLab(t, { ...never, plugins: { everything: example("everything") } });
  const peer = await tokenPeer(lab, "--tools", "destroy,change");
  assert.deepEqual((await peer.toolNames()).sort(), ["change", "destroy"]);
  await assertAccess(lab, peer, ["change", "destroy"]);
  assert.deepEqual(await peer.list("resources/list", "resources"), []);
  await assert.rejects(peer.result("resources/read", { uri: "test://static-text" }));
  await assert.rejects(peer.result("prompts/get", { name: "test_simple_prompt" }));
});

test("a token is safe by default", async (t) => {
  const lab = makeLab(t, never);
  const peer = await tokenPeer(lab);
  await assertAccess(lab, peer, ["look"]);
  assert.ok(!(await peer.toolNames()).includes("run_command"));
});

for (const [title, policy, expected] of [
  ["the default", {}, ["runs", "runs", "asks", "runs"]],
  ["destructive", { approval: "destructive" }, ["runs", "runs", "asks", "runs"]],
  ["always", { approval: "always" }, ["runs", "asks", "asks", "runs"]],
  ["never", { approval: "never" }, ["runs", "runs", "runs", "runs"]],
  ["rules by name", { tools: { look: "deny", change: "ask", destroy: "allow" } }, ["refused", "asks", "runs", "runs"]],
  [
    "a name beats a pattern",
    { tools: { "*look": "deny", look: "allow", "d*": "allow" } },
    ["runs", "runs", "runs", "refused"],
  ],
]) {
  test(`approval policy: ${title}`, async (t) => {
    const lab = makeLab(t, { policy });
    const peer = await connect(lab);
    assert.deepEqual(await fates(lab, peer), expected);
    const listed = await peer.toolNames();
    assert.deepEqual(
      tools.map((tool) => listed.includes(tool)),
      expected.map((fate) => fate !== "refused"),
    );
  });
}

test("a rule that allows gives no role", async (t) => {
  const lab = makeLab(t, { stdio: { role: "viewer" }, policy: { tools: { "*": "allow" } } });
  await assertAccess(lab, await connect(lab), ["look"]);
});

test("a preview raises the effect and the role, and lowers neither", async (t) => {
  const lab = makeLab(t);
  const admin = await connect(lab);
  assert.equal(await fateOf(lab, admin, "act", { command: "mild" }), "runs");
  assert.equal(await fateOf(lab, admin, "act", { command: "grave", effect: "destructive" }), "asks");
  assert.equal(
    await fateOf(lab, await tokenPeer(lab, "--role", "operator"), "act", { command: "root", role: "admin" }),
    "refused",
  );

  lab.setUp({ policy: { approval: "always" } });
  assert.equal(await fateOf(lab, await connect(lab), "act", { command: "sly", effect: "read" }), "asks");
});

test("a preview that demands a person holds under every policy, each time", async (t) => {
  const lab = makeLab(t, { policy: { approval: "never", tools: { act: "allow" } } });
  const peer = await connect(lab);
  const args = { command: "reboot", needs_person: true };
  const { approval_id: id } = awaitingApproval(await peer.call("act", args));
  assert.notEqual((await lab.run(["approve", id, "--always"])).code, 0);
  await lab.output(["approve", id]);
  assert.equal(await fateOf(lab, peer, "act", args), "runs");
  assert.equal(await fateOf(lab, peer, "act", args), "asks");
});

test("a tool that calls another does so as its caller, under the same policy", async (t) => {
  const lab = makeLab(t);
  const relay = async (peer, name) => JSON.parse(await peer.text("relay", { name, arguments: { text: name } }));
  assert.equal((await relay(await tokenPeer(lab, "--role", "viewer"), "change")).isError, true);
  const admin = await connect(lab);
  awaitingApproval(await relay(admin, "destroy"));
  assert.equal(textOf(await relay(admin, "change")), "change");
  assert.deepEqual(lab.journal(), ["change"]);
  const changes = (await audit(lab)).filter(({ tool }) => tool === "change");
  assert.deepEqual(
    changes.map(({ caller, outcome }) => [caller, outcome]),
    [
      ["token:client", "refused"],
      ["stdio:tests", "ok"],
    ],
  );
});

test("the master switch lists nothing and refuses clients, but not the owner", async (t) => {
  const lab = makeLab(t, { policy: { paused: true }, plugins: { everything: example("everything") } });
  for (const peer of [await connect(lab), await tokenPeer(lab, "--role", "admin")]) {
    assert.deepEqual(await peer.tools(), []);
    assert.match(await peer.refusal("look", { text: "client" }), /paused/);
    await peer.refusal("call_tool", { name: "look", arguments: { text: "client" } });
    await peer.refusal("search_tools");
    await assert.rejects(peer.result("resources/read", { uri: "test://static-text" }));
  }
  await lab.output(["call", "look", "text=owner"]);
  assert.deepEqual(lab.journal(), ["owner"]);
});
