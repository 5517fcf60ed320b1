// plugins/admin, and the owner extension under it.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import path from "node:path";
import test from "node:test";
import { build, fixture, makeHome } from "./support/home.js";
import { alterStore, askAndApprove, audit, awaitingApproval } from "./support/owner.js";
import { connect } from "./support/peer.js";
import { until } from "./support/wait.js";

const adminFile = path.join(build, "plugins/admin.so");

async function start(t, { plugins, ...config } = {}) {
  const home = makeHome(t, {
    tools: { listing: "all" },
    plugins: { admin: {}, lab: fixture("lab"), ...plugins },
    ...config,
  });
  const peer = await connect(home);
  const call = async (name, args) => JSON.parse(await peer.text(name, args));
  const setting = async (prefix) => (await call("get_settings", { prefix })).settings[0];
  return { home, peer, call, setting };
}

test("the audit log is filtered and paged", async (t) => {
  const { home, peer, call } = await start(t);
  assert.deepEqual(await call("query_audit_log"), { rows: [] });
  const hour = 3600_000;
  await alterStore(
    home,
    `WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 5000)
     INSERT INTO audit (id, time, caller, tool, target, outcome, exit_code, duration_ms, approval, note, command, arguments)
     SELECT i, ${Date.now()} - (5000 - i) * ${hour / 100}, iif(i % 2, 'token:Odd', 'owner'),
       iif(i % 1000, 'run', 'delete_file'), iif(i = 7, 'nas (a@b:22)', ''), iif(i % 500, 'ok', 'failed'), 0, 1, '', '',
       'Job ' || i || iif(i > 4900, hex(zeroblob(9000)), '%'), '{}' FROM n`,
  );
  const ids = async (filters) => {
    const found = [];
    let cursor;
    do {
      const page = await call("query_audit_log", { ...filters, cursor });
      found.push(...page.rows.map((row) => row.id));
      cursor = page.next_cursor;
    } while (cursor);
    return found;
  };
  const everyId = Array.from({ length: 5000 }, (_, i) => 5000 - i);
  assert.deepEqual(await ids({ limit: 1000 }), everyId);
  assert.deepEqual(await ids({ tool: "delete_*", limit: 2 }), [5000, 4000, 3000, 2000, 1000]);
  assert.deepEqual(await ids({ outcome: "failed", until: "34h" }), [1500, 1000, 500]);
  assert.deepEqual(
    await ids({ outcome: "failed", since: new Date(Date.now() - 6 * hour).toISOString() }),
    [5000, 4500],
  );
  assert.deepEqual(await ids({ machine: "NAS", caller: "token:o*" }), [7]);
  assert.deepEqual(await ids({ text: "job 12%" }), [12]);
  assert.match(await peer.failure("query_audit_log", { since: "lately" }), /since: expected an age/);
});

test("plugins' state is shown, with the reason for a failure", async (t) => {
  const { call } = await start(t, { plugins: { gone: { path: "gone.so" } } });
  const byName = Object.fromEntries((await call("list_plugins")).plugins.map((plugin) => [plugin.name, plugin]));
  assert.deepEqual([byName.admin.state, byName.admin.owner, byName.admin.tools], ["running", true, 5]);
  assert.equal(byName.lab.owner, undefined);
  assert.match(byName.gone.error, /no such file/);
});

test("a setting reaches every process, lasts, and leaves the file alone", async (t) => {
  const { home, call, setting } = await start(t);
  const file = readFileSync(home.configFile, "utf8");
  const other = await connect(home);
  await call("set_setting", { key: "policy.tools.change", value: "deny" });
  await until(async () => !(await other.toolNames()).includes("change"));
  assert.match((await home.run(["call", "change"])).stderr, /denied/);
  assert.equal((await setting("policy.tools.change")).source, "store");
  assert.equal(readFileSync(home.configFile, "utf8"), file);

  await call("set_setting", { key: "policy.paused", value: "true" });
  await until(async () => (await other.toolNames()).length === 0);
  assert.match(await other.refusal("look", { text: "a" }), /by resetting the stored setting policy\.paused/);
  await home.output(["call", "reset_setting", "key=policy.paused"]);
  await until(async () => (await other.toolNames()).includes("look"));
});

test("whatever loosens the policy needs a person, under every policy", async (t) => {
  const { home, peer, call, setting } = await start(t, { policy: { tools: { set_setting: "allow" } } });
  const stricter = {
    "policy.tools.de*": "deny",
    audit_days: "100",
    log_level: "error",
    "plugins.lab.enabled": "false",
  };
  for (const [key, value] of Object.entries(stricter)) {
    assert.equal((await call("set_setting", { key, value })).loosens, false, key);
  }
  const looser = {
    "policy.approval": "never",
    "policy.tools.run": "allow",
    "policy.tools.destroy": "ask",
    "policy.notify_command": '["true"]',
    "http.role": "admin",
    "http.allowed_origins": '["https://app.example"]',
    roots: JSON.stringify([home.folder]),
    audit_days: "1",
    "plugins.lab.enabled": "true",
    "plugins.processes.shell": "sh",
  };
  for (const [key, value] of Object.entries(looser)) awaitingApproval(await peer.call("set_setting", { key, value }));
  awaitingApproval(await peer.call("reset_setting", { key: "policy.tools.de*" }));

  const change = ["set_setting", { key: "policy.approval", value: "never" }];
  await askAndApprove(home, peer, change);
  await call(...change);
  assert.equal((await setting("policy.approval")).value, "never");
  const approved = (await audit(home)).find(({ approver }) => approver);
  assert.deepEqual([approved.outcome, approved.command], ["ok", 'policy.approval: "destructive" -> "never"']);
  awaitingApproval(await peer.call("reset_setting", { key: "plugins.lab.enabled" }));
});

test("the file wins, and a mistake stores nothing", async (t) => {
  const { home, call, setting } = await start(t, { policy: { approval: "never", tools: { "des*": "deny" } } });
  const refusal = async (key, value) =>
    (await home.run(["call", "set_setting", "--args", JSON.stringify({ key, value })])).stderr;
  assert.equal((await setting("policy.approval")).locked, true);
  assert.match(await refusal("policy.approval", "always"), /locked, because .*config.toml:\d+ sets it/);
  assert.match(await refusal("policy.tools.destroy", "allow"), /rule for destroy is locked/);
  assert.match(await refusal("plugins.lab.owner", "true"), /only in .*config.toml/);
  assert.match(await refusal("http", '{"auth": "none"}'), /Name one setting/);
  assert.match(await refusal("policy.pased", "true"), /Did you mean "paused"/);
  assert.match(await refusal("stdio.role", "root"), /Settings: stdio.role: expected/);
  assert.match(await refusal("plugins.processes.max_jobs", "many"), /max_jobs: expected an integer/);
  assert.match(await refusal("plugins.admn.enabled", "true"), /Did you mean "admin"/);
  assert.ok((await call("get_settings")).settings.every(({ source }) => source !== "store"));

  const changed = await call("set_setting", { key: "audit_days", value: "999" });
  assert.deepEqual(
    [changed.after, (await setting("audit_days")).value, (await setting("roots")).value],
    ["999", "999", "[]"],
  );
  assert.equal(JSON.parse((await call("query_audit_log")).rows[0].arguments).value, "999");

  await call("set_setting", { key: "log_level", value: "error" });
  home.configure({ log_level: "warning", plugins: { admin: {} } });
  await until(async () => (await setting("log_level")).value === "warning");
});

test("a stored setting that its plugin no longer takes neither stops toolhost nor lifts the policy", async (t) => {
  const { home, call } = await start(t);
  await call("set_setting", { key: "policy.tools.change", value: "deny" });
  await alterStore(
    home,
    `UPDATE documents SET value = json_set(value, '$.plugins.processes.old', 1) WHERE plugin = ''`,
  );
  assert.match((await home.run(["call", "change"])).stderr, /plugins.processes.old[^]*denied/);
  await home.output(["call", "reset_setting", "key=plugins.processes.old"]);
  assert.doesNotMatch((await home.run(["call", "look"])).stderr, /old/);
});

test("only admins get the tools, and only a plugin with owner = true the extension", async (t) => {
  const operator = await start(t, { stdio: { role: "operator" } });
  assert.ok(!(await operator.peer.toolNames()).some((name) => /setting|audit|plugins/.test(name)));

  const stranger = await start(t, { plugins: { admin: { path: adminFile } } });
  for (const name of ["query_audit_log", "list_plugins", "get_settings"]) {
    assert.match(await stranger.peer.failure(name), /needs `owner = true` under \[plugins.admin\]/);
  }
  const trusted = await start(t, { plugins: { admin: { path: adminFile, owner: true } } });
  assert.ok((await trusted.call("list_plugins")).plugins.find(({ name }) => name === "admin").isolated);
  await trusted.call("set_setting", { key: "audit_days", value: "365" });
  assert.equal((await trusted.call("query_audit_log")).rows[0].tool, "set_setting");
});

test("a credential among the settings shows neither in their list nor in the audit log", async (t) => {
  const hidden = "hunter2hunter2";
  const mailer = {
    enabled: false,
    key: hidden,
    db_pass: hidden,
    url: `https://me:${hidden}@mail/a`,
    smtp: { password: hidden, host: "mail" },
  };
  const { home, peer } = await start(t, { policy: { approval: "never" }, plugins: { mailer: fixture("lab", mailer) } });
  const listed = await peer.text("get_settings", { prefix: "plugins.mailer" });
  assert.match(listed, /mail\\"/);
  await peer.call("set_setting", { key: "plugins.mailer.api_key", value: hidden });
  const rows = await audit(home);
  assert.equal(rows.at(-1).tool, "set_setting");
  assert.doesNotMatch(listed + JSON.stringify(rows), /hunter2/);
});

test("an age may be typed in any case, and with a space", async (t) => {
  const { call, peer } = await start(t);
  await peer.call("destroy", { text: "a" });
  for (const since of ["2H", "30 m", "1w", "2020-01-31T09:30:00+0100", "2020-01-31 09:30:00+01"]) {
    assert.ok((await call("query_audit_log", { since })).rows.length > 0, since);
  }
  assert.deepEqual((await call("query_audit_log", { until: "1 D" })).rows, []);
  for (const since of ["2020-01-01T25:00:00", "2020x01x01", "2020-01-01T10:00:00+0200junk"]) {
    assert.match(await peer.failure("query_audit_log", { since }), /expected an age/);
  }
});
