// Every shipped tool keeps to the profile that all known clients and model APIs accept.
import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import path from "node:path";
import test from "node:test";
import Ajv2020 from "ajv/dist/2020.js";
import { build, example, fixture, makeHome } from "./support/home.js";
import { connect, textOf } from "./support/peer.js";
import { noSshd, startSshd } from "./support/sshd.js";

// Harmless calls, made in this order, of each tool that has an output schema. A new tool adds its own.
const samples = {
  search_tools: { query: "command", limit: 1 },
  test_structured_content: { width: 2, height: 3 },

  run: { command: "echo up; cat", name: "sample", wait_for: "log:up" },
  send_input: { process_id: "sample", text: "hello", wait_for: "hello" },
  read: { process_id: "sample" },
  list: {},
  restart: { process_id: "sample" },
  stop: { process_id: "sample" },
  kill: { process_id: "sample" },
  kill_all: {},
  run_command: { command: "echo hello" },

  get_metrics: {},

  list_plugins: {},
  get_settings: {},
  set_setting: { key: "audit_days", value: "365" },
  query_audit_log: {},
  reset_setting: { key: "log_level" },

  get_dashboard: {},
  set_dashboard: { theme: "dark" },
  create_console_user: { name: "sample" },
  update_console_user: { name: "sample", role: "operator" },
  list_console_users: {},
  delete_console_user: { name: "sample" },

  create_machine: { name: "spare", host: "spare.invalid", user: "nobody" },
  update_machine: { id: "spare", group: "samples" },
  list_machines: {},
  delete_machine: { id: "spare" },
  import_ssh_config: {},
  test_machine: { machine: "box" },
  trust_host_key: { machine: "box", fingerprint: `SHA256:${"a".repeat(43)}` },
  upload_file: { machine: "box", local_path: "~/files/sent", remote_path: "~/sample" },
  download_file: { machine: "box", local_path: "~/files/fetched", remote_path: "~/sample" },

  create_profile: { name: "Top", working_dir: "/" },
  update_profile: { id: "Top", description: "The top folder" },
  get_profile: { name: "Top" },
  list_profiles: {},
  create_button: { name: "Hello", command: "echo {{word}}", category: "Samples", profile_id: "Top" },
  update_button: { id: "Hello", variables: { word: { default: "hello" } } },
  grant_buttons: { id: "Hello", revoke: true },
  get_button: { name: "Hello" },
  list_buttons: {},
  list_categories: {},
  set_variable_values: { key: "word", values: ["hello"] },
  list_variable_values: {},
  execute_button: { name: "Hello", dry_run: true },
  export_pack: { button_ids: ["Hello"], path: "sample.cdpack", pack_id: "sample", name: "Sample" },
  sign_pack: { path: "sample.cdpack" },
  install_pack: { path: "sample.cdpack" },
  list_packs: {},
  update_pack: { pack_id: "sample", path: "sample.cdpack" },
  uninstall_pack: { pack_id: "sample" },
  export_commandeck: { path: "backup" },
  import_commandeck: { path: "backup" },
  delete_button: { id: "Hello" },
  delete_profile: { id: "Top" },
};

// These give plain text or media, or whatever another tool gives.
const unstructured = /^(help|call_tool|echo|test_.*)$/;

const ajv = new Ajv2020();

const pluginsIn = (folder) =>
  readdirSync(path.join(build, folder))
    .filter((file) => file.endsWith(".so"))
    .map((file) => path.basename(file, ".so"));

function assertFlat(schema, where) {
  assert.equal(typeof schema.type, "string", `${where} needs one type`);
  for (const keyword of ["$ref", "oneOf", "anyOf", "allOf"]) assert.ok(!(keyword in schema), `${where} has ${keyword}`);
  if (schema.type === "array") assertFlat(schema.items ?? {}, `${where}[]`);
  if (typeof schema.additionalProperties === "object") assertFlat(schema.additionalProperties, `${where}.*`);
  for (const [name, property] of Object.entries(schema.properties ?? {})) {
    assert.ok(property.description, `${where}.${name} needs a description`);
    assertFlat(property, `${where}.${name}`);
  }
}

function assertPortable({ name, description, annotations, inputSchema, outputSchema }) {
  assert.match(name, /^[a-z][a-z0-9_]*$/);
  assert.ok(name.length <= (name.startsWith("test_") ? 48 : 40), "the name is too long"); // The conformance suite names those.
  assert.ok(description && Buffer.byteLength(description) < 2048, "it needs a description under 2 KB");
  assert.equal(typeof annotations.readOnlyHint, "boolean");
  if (!annotations.readOnlyHint) assert.equal(typeof annotations.destructiveHint, "boolean");
  for (const schema of outputSchema ? [inputSchema, outputSchema] : [inputSchema]) {
    assert.equal(schema.type, "object");
    assertFlat(schema, name);
    ajv.compile(schema);
  }
}

async function assertResultFits(peer, { name, outputSchema }) {
  const result = await peer.call(name, samples[name]);
  assert.ok(ajv.validate(outputSchema, result.structuredContent), `${ajv.errorsText()}: ${textOf(result)}`);
  assert.deepEqual(JSON.parse(textOf(result)), result.structuredContent);
}

test("every shipped tool is portable", async (t) => {
  const plugins = Object.fromEntries([
    ...pluginsIn("plugins").map((name) => [name, {}]),
    ...pluginsIn("examples").map((name) => [name, example(name)]),
  ]);
  const home = makeHome(t);
  const sshd = await startSshd();
  t.after(() => sshd?.stop());
  plugins.ssh = sshd?.settings(home, { box: sshd.machine({ roots: ["~"] }) }) ?? {};
  plugins.ssh.ssh_config = home.write(".ssh/config", "Host sample.invalid\n");
  plugins.packs = { gallery: home.write("index.json", '{"packs": [{"pack_id": "lost", "path": "lost.toml"}]}') };
  home.write("files/sent", "hello");
  home.configure({ plugins, roots: [home.path("files")], tools: { listing: "all" }, policy: { approval: "never" } });
  const peer = await connect(home, {
    answers: { elicitation: () => ({ action: "accept", content: { allow: "once" } }) },
  });
  const tools = await peer.tools();
  assert.doesNotMatch(peer.server.stderr, /warning|error/i);
  assert.match(peer.welcome.serverInfo.name, /^[a-z]+$/);

  // The core's own tools are listed only in a crowd.
  const crowded = await connect(makeHome(t, { plugins: { lab: fixture("lab", { fillers: 50 }) } }));
  tools.push(...(await crowded.tools()).filter(({ name }) => ["search_tools", "call_tool"].includes(name)));

  // These need a rig, so their own tests check each result against its schema.
  const only = pluginsIn("plugins").map((name) => [name, { enabled: ["containers", "host"].includes(name) }]);
  const rigged = await connect(makeHome(t, { plugins: Object.fromEntries(only), tools: { listing: "all" } }));
  const sampled = new Set([...Object.keys(samples), ...(await rigged.tools()).map(({ name }) => name)]);

  for (const tool of tools) {
    await t.test(`${tool.name} is declared well`, () => {
      assertPortable(tool);
      assert.ok(tool.outputSchema || unstructured.test(tool.name), "it needs an output schema");
      assert.ok(!tool.outputSchema || sampled.has(tool.name), "it needs a sample call in this file");
    });
  }
  for (const name of Object.keys(samples)) {
    const tool = tools.find((listed) => listed.name === name);
    const skip = samples[name].machine === "box" && noSshd;
    await t.test(`${name} returns what it declares`, { skip }, () => assertResultFits(peer, tool));
  }
});

test("annotations follow the effect", async (t) => {
  const tools = await (
    await connect(makeHome(t, { plugins: { lab: fixture("lab") }, tools: { listing: "all" } }))
  ).tools();
  const hints = (name) => tools.find((tool) => tool.name === name).annotations;
  assert.equal(hints("look").readOnlyHint, true);
  assert.deepEqual([hints("change").readOnlyHint, hints("change").destructiveHint], [false, false]);
  assert.deepEqual([hints("destroy").readOnlyHint, hints("destroy").destructiveHint], [false, true]);
});
