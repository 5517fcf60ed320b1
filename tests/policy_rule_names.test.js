// A rule that applies to no tool is refused or flagged wherever it is entered.
import assert from "node:assert/strict";
import test from "node:test";
import { makeHome } from "./support/home.js";
import { alterStore } from "./support/owner.js";
import { connect } from "./support/peer.js";
import { doctor } from "./support/setup.js";

const malformedRules = [
  ["run, kill", /one rule for each tool/],
  ["run kill", /one rule for each tool/],
  ["{run,kill}", /one rule for each tool/],
  ["run_command(git*)", /cannot select arguments/],
  ["delete_.*", /wildcards are/],
  ["run[", /wildcards are/],
];

test("a malformed rule in the config file is refused with its line", async (t) => {
  const home = makeHome(t);
  for (const [name, reason] of malformedRules) {
    home.configure(`[policy.tools]\n${JSON.stringify(name)} = "deny"\n`);
    const { code, stderr } = await home.run(["tools"]);
    assert.equal(code, 2, name);
    assert.match(stderr, /config\.toml:2:/);
    assert.match(stderr, reason);
  }
});

test("a rule or pattern that matches no tool is logged, and doctor reports it", async (t) => {
  const home = makeHome(t, '[policy.tools]\nlist_buton = "deny"\n"delte_*" = "deny"\n');
  const { server } = await connect(home);
  await server.printed(/config\.toml:2: .*no effect.*Did you mean "list_buttons"/);
  await server.printed(/config\.toml:3: .*no effect.*delte_\*/);
  const { code, findings } = await doctor(home);
  assert.equal(code, 1);
  assert.deepEqual(
    findings
      .filter(({ subject }) => subject === "rules")
      .map(({ level, message }) => [level, /:(\d):/.exec(message)[1]]),
    [
      ["warning", "3"],
      ["problem", "2"],
    ],
  );
});

test("valid patterns, and rules for a disabled plugin's tools, load and pass doctor", async (t) => {
  const tools = { list_stacks: "deny", "*_container": "ask", " RUN ": "ask", "[[:alpha:]]ill": "ask" };
  const home = makeHome(t, { policy: { tools: { ...tools, read_file: "deny" } } });
  const { code, findings } = await doctor(home);
  assert.equal(code, 0);
  assert.deepEqual(
    findings.filter(({ subject }) => subject === "rules").map(({ level, message }) => `${level}: ${message}`),
    [
      "ok: The rule for *_container applies once the plugin containers is enabled.",
      "ok: The rule for list_stacks applies once the plugin containers is enabled.",
      "ok: The rule for read_file applies once the plugin host is enabled.",
    ],
  );
});

test("set_setting refuses a malformed rule, and flags one that matches no tool", async (t) => {
  const peer = await connect(makeHome(t, { plugins: { admin: {} }, tools: { listing: "all" } }));
  const denyTool = (name) => ["set_setting", { key: `policy.tools.${name}`, value: "deny" }];
  for (const [name, reason] of malformedRules) assert.match(await peer.failure(...denyTool(name)), reason);
  assert.match(JSON.parse(await peer.text(...denyTool("list_buton"))).warning, /no effect.*"list_buttons"/);
  assert.equal(JSON.parse(await peer.text(...denyTool("kill"))).warning, undefined);
  const { settings } = JSON.parse(await peer.text("get_settings", { prefix: "policy.tools" }));
  assert.deepEqual(
    settings.map(({ key, warning }) => [key, Boolean(warning)]),
    [
      ["policy.tools.kill", false],
      ["policy.tools.list_buton", true],
    ],
  );
});

test("a malformed rule that an earlier release stored is reported, and can be removed", async (t) => {
  const home = makeHome(t, { plugins: { admin: {} } });
  await home.output(["call", "get_settings"]);
  await alterStore(home, `REPLACE INTO documents VALUES ('', 'settings', '{"policy":{"tools":{"a, b":"deny"}}}', 1)`);
  const { level, message } = (await doctor(home)).about("rules");
  assert.equal(level, "problem");
  assert.match(message, /one rule for each tool/);
  await home.output(["call", "reset_setting", "key=policy.tools.a, b"]);
  assert.equal((await doctor(home)).about("rules"), undefined);
});
