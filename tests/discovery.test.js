// With more than 40 tools, search_tools and call_tool reach the rest.
import assert from "node:assert/strict";
import test from "node:test";
import { example, makeHome } from "./support/home.js";
import { makeLab } from "./support/lab.js";
import { askAndApprove, audit } from "./support/owner.js";
import { connect, routes } from "./support/peer.js";

// The fillers outrank every other tool, and filler_99 ranks highest.
const crowded = { tools: {}, lab: { fillers: 100 } };
const wrapped = (name, args) => ["call_tool", { name, arguments: args }];
const search = async (peer, args) => (await peer.call("search_tools", args)).structuredContent;
const namesIn = (found) => found.tools.map(({ name }) => name);

test("the highest ranks and the pinned are listed, 40 in all", async (t) => {
  const names = await (await connect(makeLab(t, { ...crowded, tools: { pinned: ["recall"] } }))).toolNames();
  assert.equal(names.length, 40);
  for (const name of ["search_tools", "call_tool", "recall", "filler_99", "filler_63"])
    assert.ok(names.includes(name), name);
});

test("the tools of a plugin that the owner added are listed before minor shipped ones", async (t) => {
  const names = await (await connect(makeHome(t, { plugins: { echo: example("echo") } }))).toolNames();
  for (const name of ["search_tools", "echo", "export_pack"]) assert.ok(names.includes(name), name);
});

test("with every plugin on, the list holds the tools of Commandeck, commander-mcp and Udon", async (t) => {
  const expected = `search_tools call_tool run_command run kill kill_all stop read restart list
    help list_buttons get_button create_button update_button delete_button execute_button list_categories
    list_profiles get_profile create_profile update_profile delete_profile list_variable_values
    list_machines create_machine update_machine delete_machine list_packs install_pack uninstall_pack
    list_containers container_logs get_metrics deploy_app start_container create_network install_package
    exec_in_container remove_container`;
  const peer = await connect(makeHome(t, { plugins: { host: {}, containers: {}, admin: {} } }));
  assert.deepEqual((await peer.toolNames()).sort(), expected.split(/\s+/).sort());
});

test("40 tools or fewer need no search", async (t) => {
  const lab = makeLab(t, crowded);
  for (const count of [40, 41]) {
    const tools = Array.from({ length: count }, (_, i) => `filler_${i}`);
    const peer = await connect(lab, {
      transport: "http",
      token: await lab.createToken(`with${count}`, "--tools", tools.join()),
    });
    const names = await peer.toolNames();
    assert.equal(names.length, 40);
    assert.equal(names.includes("search_tools"), count > 40);
    assert.equal((await search(peer, {})).total, count);
  }
});

for (const route of routes) {
  test(`listing = "all" comes in pages, in a stable order (${route.label})`, async (t) => {
    const peer = await connect(makeLab(t, { lab: { fillers: 1200 } }), route);
    assert.ok((await peer.result("tools/list")).nextCursor);
    const names = await peer.toolNames();
    assert.equal(new Set(names).size, names.length);
    assert.equal(names.filter((name) => name.startsWith("filler_")).length, 1200);
    assert.deepEqual(await peer.toolNames(), names);
  });
}

test("a tool that is not listed is found and called", async (t) => {
  const peer = await connect(makeLab(t, crowded));
  assert.ok(!(await peer.toolNames()).includes("repeat"));
  const [found] = (await search(peer, { query: "Repeats a text" })).tools;
  assert.deepEqual([found.name, found.input_schema.required], ["repeat", ["text"]]);
  assert.equal(await peer.text(...wrapped("repeat", { text: "a" })), "aa");
  assert.equal(await peer.text("repeat", { text: "a" }), "aa");
  assert.match(await peer.failure(...wrapped("repeat", { text: "a", times: "x" })), /times/);
  assert.match(await peer.failure(...wrapped("repaet")), /"repeat"/);
  assert.deepEqual(namesIn(await search(peer, { query: "zzz" })), []);
});

test("a question in plain words finds its tool", async (t) => {
  const peer = await connect(makeHome(t, { plugins: { host: {}, containers: {}, admin: {} } }));
  for (const [query, tool] of Object.entries({
    "why is my container crashing": "diagnose_container",
    "why is the disk full": "find_largest",
    "why is this service down": "read_journal",
    "service logs": "read_journal",
    "undo delete": "restore_file",
    "copy a file to a machine": "upload_file",
    "Back up volumes": "backup_volume",
    list: "list",
  })) {
    const names = namesIn(await search(peer, { query, limit: 4 }));
    assert.ok(names.includes(tool), `${query}: ${names}`);
  }
});

test("a search comes in pages", async (t) => {
  const peer = await connect(makeLab(t, crowded));
  const names = [];
  for (let cursor = 0; cursor !== undefined;) {
    const page = await search(peer, { query: "filler", limit: 30, cursor });
    assert.ok(page.tools.length <= 30);
    names.push(...namesIn(page));
    cursor = page.next_cursor;
  }
  assert.deepEqual([names.length, new Set(names).size], [100, 100]);
});

test("search_tools and call_tool keep to roles and rules", async (t) => {
  const lab = makeLab(t, {
    ...crowded,
    stdio: { role: "operator" },
    policy: { approval: "never", tools: { change: "deny" } },
  });
  const peer = await connect(lab);
  for (const name of ["destroy", "admin_look", "change"]) {
    assert.ok(!namesIn(await search(peer, { query: name })).includes(name));
    await peer.failure(...wrapped(name, { text: name }));
    await peer.failure(...wrapped("call_tool", wrapped(name, { text: name })[1]));
  }
  assert.doesNotMatch(await peer.refusal("destroi"), /destroy/);
  assert.deepEqual(lab.journal(), []);
});

test("call_tool is approved and audited as the tool that it calls", async (t) => {
  const lab = makeLab(t, { ...crowded, policy: { tools: { call_tool: "allow" } } });
  const peer = await connect(lab);
  await askAndApprove(lab, peer, wrapped("destroy", { text: "a" }));
  await peer.text(...wrapped("destroy", { text: "a" }));
  assert.deepEqual(lab.journal(), ["a"]);
  assert.deepEqual(
    (await audit(lab)).map(({ tool }) => tool),
    ["destroy"],
  );
});
