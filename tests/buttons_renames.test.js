// Renaming a button, its published tool or a variable must not redirect a grant or detach a rule.
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import test from "node:test";
import { stringify } from "smol-toml";
import { assertHas, makeDeck } from "./support/deck.js";
import { askAndApprove, audit, awaitingApproval, stateFilesHolding } from "./support/owner.js";

async function connectOperator(deck) {
  return deck.client({ transport: "http", token: await deck.createToken("operator", "--role", "operator") });
}

async function runAsOwner(deck, tool, args) {
  return deck.run(["call", tool, "--args", JSON.stringify(args)]);
}

async function importButtons(deck, button, options = {}) {
  deck.write("files/in/buttons.toml", stringify({ button }));
  return runAsOwner(deck, "import_commandeck", { path: deck.path("files/in"), ...options });
}

test("swapping the names of two granted buttons withdraws both grants", async (t) => {
  const deck = makeDeck(t);
  const status = await deck.granted("Status", "echo fine");
  const wipe = await deck.granted("Wipe", "touch ~/wiped");
  const operator = await connectOperator(deck);
  assert.match(await operator.failure("update_button", { id: wipe.id, name: "Status", mcp_executable: true }), /admin/);

  assert.match((await operator.json("update_button", { id: status.id, name: "Wipe" })).note, /lost mcp_executable/);
  await operator.text("update_button", { id: wipe.id, name: "Status" });
  assert.match((await runAsOwner(deck, "execute_button", { name: "Status" })).stderr, /not granted/);
  await operator.text("update_button", { id: wipe.id, name: "Wipe" });
  assert.match(await operator.failure("execute_button", { id: wipe.id }), /not granted/);
  assert.ok(!existsSync(deck.path("wiped")));

  const renamed = await deck.owner("update_button", { id: status.id, name: "Health", mcp_executable: true });
  assert.equal(renamed.updated.mcp_executable, true);
  assert.equal((await operator.json("update_button", { id: status.id, name: " HEALTH" })).updated.mcp_executable, true);
});

test("an icon or a category that identifies a button is part of its grant", async (t) => {
  const deck = makeDeck(t);
  const peer = await deck.client();
  const keepsGrant = async ({ id }, change) =>
    (await peer.json("update_button", { id, ...change })).updated.mcp_executable;

  const production = await deck.granted("Restart", "echo production", { category: "Production" });
  await deck.granted("Restart", "echo staging", { category: "Staging" });
  assert.equal(await keepsGrant(production, { category: "Staging" }), false);

  const labelled = await deck.granted("Labelled", "true");
  assert.equal(await keepsGrant(labelled, { icon_name: "cpu", category: "Other" }), true);
  assert.equal(await keepsGrant(labelled, { hide_label: true }), false);
  assert.equal(await keepsGrant(await deck.granted("Icon", "true", { hide_label: true }), { icon_name: "cpu" }), false);
});

test("an approval to grant a button does not apply after it is renamed", async (t) => {
  const deck = makeDeck(t);
  const peer = await deck.client();
  const { id } = (await peer.json("create_button", { name: "Wipe", command: "true" })).created;
  await askAndApprove(deck, peer, ["grant_buttons", { id }]);
  await peer.text("update_button", { id, name: "Status" });
  awaitingApproval(await peer.call("grant_buttons", { id }));
});

test("a published tool name moves to another button only with a person's approval", async (t) => {
  const deck = makeDeck(t, { policy: { approval: "never" } });
  const status = await deck.granted("Status", "echo fine", { tool_name: "status" });
  const wipe = await deck.granted("Wipe", "echo wiped");
  const [operator, admin] = [await connectOperator(deck), await deck.client()];
  const takeOver = ["update_button", { id: wipe.id, tool_name: "status" }];
  const create = ["create_button", { name: "New", command: "true", tool_name: "status" }];

  await operator.text("update_button", { id: status.id, tool_name: "" });
  for (const call of [takeOver, create]) assert.match(await operator.failure(...call), /admin/);
  await operator.text("update_button", { id: status.id, tool_name: "status" });

  await admin.text("delete_button", { id: status.id });
  awaitingApproval(await admin.call(...create));
  const imported = await importButtons(deck, [{ id: "new", name: "Imported", command: "true", tool_name: "status" }]);
  assert.match(imported.stderr, /button_status was the button "Status"/);

  const { approval_id } = awaitingApproval(await admin.call(...takeOver));
  const approval = JSON.parse(await deck.output(["approvals", "--json"])).find(({ id }) => id === approval_id);
  assert.match(approval.details, /button_status was the button "Status". Tokens and rules .* "Wipe"/);
  await deck.output(["approve", approval_id]);
  assertHas((await admin.json(...takeOver)).updated, { tool_name: "button_status", mcp_executable: false });
  await operator.text("update_button", { id: wipe.id, color: "#112233" });
});

test("an import cannot redirect a grant by a name or an id", async (t) => {
  const deck = makeDeck(t);
  const wipe = { id: "Health", name: "Wipe", command: "echo wiped", show_output: true, mcp_executable: true };
  assert.equal((await importButtons(deck, [wipe])).code, 0);
  await deck.granted("Health", "echo fine");
  assert.equal((await deck.owner("execute_button", { name: "Health" })).stdout, "fine\n");

  assert.match((await importButtons(deck, [{ ...wipe, id: "wipe", name: "Other" }])).stderr, /name of another button/);
  assert.equal(
    (await importButtons(deck, [{ ...wipe, name: "Status" }], { overwrite: true, keep_grants: false })).code,
    0,
  );
  assertHas(await deck.owner("get_button", { name: "Status" }), { id: "Health", mcp_executable: false });
});

test("renaming a variable without its rules is refused", async (t) => {
  const deck = makeDeck(t);
  const variables = { code: { secret: true }, size: { choices: ["s"] } };
  const { id } = await deck.granted("Door", "test -n {{code}} && echo {{size}}", { variables });
  const peer = await deck.approvingClient();
  const command = "test -n {{pin}} && echo {{size}}";
  for (const rules of [undefined, {}, { size: variables.size, pin: { description: "Four digits" } }]) {
    assert.match(
      await peer.failure("update_button", { id, command, variables: rules }),
      /secret variable code with pin/,
    );
  }
  assert.match(await peer.failure("update_button", { id, command: "test -n {{code}} && echo {{sz}}" }), /size with sz/);
  const imported = await importButtons(deck, [{ id, name: "Door", command }], { overwrite: true });
  assert.match(imported.stderr, /secret variable code with pin/);
  assertHas(await peer.json("get_button", { id }), { variables, mcp_executable: true });

  const renamed = { pin: variables.code, size: variables.size };
  await peer.text("update_button", { id, command, variables: renamed, mcp_executable: true });
  assert.equal((await peer.json("execute_button", { id, variables: { pin: "sesame", size: "s" } })).stdout, "s\n");
  assert.deepEqual(stateFilesHolding(deck, "sesame"), []);

  await peer.text("update_button", { id, command: "echo {{who}} {{size}}", variables: { who: { secret: false } } });
  assert.deepEqual((await peer.json("update_button", { id, command: "echo {{size}}" })).updated.variables, {});
});

test("a declared button whose secret rules match no variable does not run, and its value is not audited", async (t) => {
  const door = { name: "Door", command: "touch ~/ran; echo {{pin}}", mcp_executable: true, tool_name: "door" };
  const deck = makeDeck(t, { buttons: { button: [{ ...door, variables: { code: { secret: true } } }] } });
  const peer = await deck.client();
  const reason = /secret rules for code.*no rules for pin/;
  assert.match(await peer.failure("execute_button", { name: "Door", variables: { pin: "sesame" } }), reason);
  assert.match(await peer.failure("button_door", { pin: "sesame" }), reason);
  assert.equal((await audit(deck)).filter(({ outcome }) => outcome === "refused").length, 2);
  assert.deepEqual(stateFilesHolding(deck, "sesame"), []);
  assert.ok(!existsSync(deck.path("ran")));
});
