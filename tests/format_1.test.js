// Every release must open the state folder in format_1/, and find all of it. Its keys and tokens guard nothing.
import assert from "node:assert/strict";
import { cpSync, readFileSync } from "node:fs";
import path from "node:path";
import test from "node:test";
import { chatting } from "./support/assistant.js";
import { serveConsole, Visitor } from "./support/console.js";
import { assertHas, makeDeck } from "./support/deck.js";
import { root } from "./support/home.js";
import { bearer, post } from "./support/http.js";
import { alterStore, audit, awaitingApproval } from "./support/owner.js";
import { connect, rpc } from "./support/peer.js";

const sample = path.join(root, "tests/format_1");
const { tokens, password } = JSON.parse(readFileSync(path.join(sample, "credentials.json")));

test("a state folder of format 1 opens whole", async (t) => {
  const home = makeDeck(t);
  const packs = { gallery: home.write("index.json", '{"packs": []}') };
  home.configure({ plugins: { packs, buttons: { allow_execution: true }, admin: {}, console: {}, assistant: {} } });
  cpSync(path.join(sample, "state"), home.stateDir, { recursive: true });
  const store = readFileSync(path.join(home.stateDir, "toolhost.db"));
  assert.equal(store.readUInt32BE(60), 1, "SQLite's user_version");

  const rows = await audit(home);
  const site = await serveConsole(home);
  const client = (token) => connect(home, { server: site.server, token });
  const laptop = await client(tokens.laptop);

  await t.test("the audit log", async () => {
    const runs = rows.filter(({ tool }) => tool === "run_command");
    assert.deepEqual(
      runs.map(({ outcome }) => outcome),
      ["approved", "approved", "ok"],
    );
    assertHas(runs[2], { caller: "token:laptop", command: "echo allowed; exit 3", exit_code: 3 });
    assertHas(runs[2], { approver: "owner", approval_scope: "always" });
    assert.deepEqual([rows.length, rows[0].tool], [25, "set_setting"]);
    assert.deepEqual(JSON.parse(await home.output(["audit", "--json", "--outcome", "failed"])), [runs[2]]);
  });

  await t.test("tokens", async () => {
    assert.deepEqual(await (await client(tokens.kiosk)).toolNames(), ["button_door"]);
    assert.equal((await post(site.server.url, rpc(1, "ping"), bearer(tokens.revoked))).status, 401);
  });

  await t.test("a standing approval", async () => {
    const allowed = await laptop.call("run_command", { command: "echo allowed; exit 3", cwd: "/" });
    assertHas(allowed.structuredContent, { stdout: "allowed\n", exit_code: 3 });
    assertHas((await audit(home)).at(-1), { outcome: "failed", approver: "owner", approval_scope: "always" });
    awaitingApproval(await laptop.call("run_command", { command: "echo other", cwd: "/" }));
  });

  await t.test("settings", async () => {
    const { settings } = await home.owner("get_settings");
    assertHas(
      settings.find(({ key }) => key === "audit_days"),
      { value: "36500", source: "store" },
    );
    assert.match(await home.output(["tools", "kill_all"]), /kill_all .* deny /);
  });

  await t.test("a granted button runs, with its profile and its secret", async () => {
    const { structuredContent: run } = await (await client(tokens.kiosk)).call("button_door");
    assert.equal(run.stdout, `/\n${Buffer.from("sésame 4711").toString("base64")}\n`);
  });

  await t.test("a machine, its button and saved values", async () => {
    const [nas] = (await home.owner("list_machines")).machines;
    assertHas(nas, { name: "nas", host: "192.0.2.10", user: "backup", group: "storage" });
    assert.ok((await home.output(["secret", "list"])).includes(`ssh/${nas.id}/password`));
    const button = await home.owner("get_button", { name: "Space" });
    assertHas(button, { command: "df -h {{path}}", machine_ids: [nas.id], mcp_executable: true });
    assert.deepEqual((await home.owner("list_variable_values")).path, ["/srv", "/var"]);
  });

  await t.test("an installed pack", async () => {
    const [pack] = (await home.owner("list_packs")).packs;
    assertHas(pack, { pack_id: "basics", installed: true, installed_ver: "1.0.0" });
    assertHas(await home.owner("get_button", { name: "Uptime" }), { source_pack: "basics", tooltip: "Edited here" });
  });

  await t.test("the console's users and dashboard", async () => {
    const guest = new Visitor(site.origin);
    assert.equal((await guest.signIn({ name: "guest", password })).status, 200);
    assert.equal((await guest.call("get_dashboard")).structuredContent.theme, "dark");
    const { users } = await home.owner("list_console_users");
    assert.deepEqual(
      users.map(({ name, role }) => `${name} ${role}`),
      ["admin admin", "guest viewer"],
    );
  });

  await t.test("the assistant's settings, workflow and chat", async () => {
    const admin = chatting(await site.signIn());
    assertHas(await admin.json("settings"), { on: true, has_key: true, instructions: "Be brief." });
    const { messages } = await laptop.result("prompts/get", { name: "weekly_check" });
    assert.equal(messages[0].content.text, "Look at the disks.");
    const [chat] = (await admin.json("chats")).chats;
    assert.equal(chat.title, "Which categories are there?");
    const { entries } = await admin.json(`chats/${chat.id}`);
    assert.match(JSON.stringify(entries), /Which categories.*list_categories.*Disks.*There is a category for disks/);
  });
});

test("rows of format 1 that were left open get a final outcome", async (t) => {
  const home = makeDeck(t);
  cpSync(path.join(sample, "state"), home.stateDir, { recursive: true });
  await alterStore(
    home,
    `INSERT INTO audit SELECT id + 100, time, caller, tool, target, iif(id = 1, 'started', 'waiting'), NULL, NULL,
       iif(id = 1, '', '0000ffff'), '', command, arguments FROM audit WHERE id <= 2`,
  );
  assert.deepEqual(
    (await audit(home)).slice(-2).map(({ outcome }) => outcome),
    ["interrupted", "expired"],
  );
});
