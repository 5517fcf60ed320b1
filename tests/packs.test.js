// The gallery, signatures, installing, updating and exporting. No pack's command is ever run here.
import assert from "node:assert/strict";
import { createPublicKey, generateKeyPairSync, sign, verify } from "node:crypto";
import { cpSync, existsSync, readFileSync } from "node:fs";
import path from "node:path";
import test from "node:test";
import { parse, stringify } from "smol-toml";
import { assertHas, makeDeck, noSamples, samples } from "./support/deck.js";
import { askAndApprove, awaitingApproval } from "./support/owner.js";
import { serveWeb } from "./support/web.js";

const author = generateKeyPairSync("ed25519");
const authorKey = Buffer.from(author.publicKey.export({ format: "jwk" }).x, "base64url").toString("hex");
const trusting = (packs, more) => ({ packs: { trusted_keys: [authorKey], ...packs }, ...more });
const machines = { web: { host: "127.0.0.1", user: "nobody" } };

/** Makes the home's gallery hold one signed pack, `tools`. */
function publish(deck, version, button, { key = author.privateKey, id = "tools", entry } = {}) {
  const pack = { pack_id: id, name: "Tools", pack_ver: version, category: "Kit", os: "linux" };
  const toml = stringify({ version: 1, pack, button });
  deck.write("gallery/tools/pack.toml", toml);
  deck.write("gallery/tools/pack.sig", sign(null, Buffer.from(toml), key));
  const listed = { ...pack, pack_id: "tools", path: "tools/pack.toml", sig: "tools/pack.sig", ...entry };
  deck.write("gallery/index.json", JSON.stringify({ version: 1, packs: [listed] }));
}

const echo = (id, more) => ({ id, name: id, command: `echo ${id}`, show_output: true, ...more });
const byName = async (peer) => Object.fromEntries((await peer.buttons()).map((button) => [button.name, button]));
const python = (deck, script, ...args) =>
  deck.output(["-c", `import sys, zipfile\n${script}`, ...args], { command: "python3" });

test("all 13 real packs verify and install, and one changed byte is refused", { skip: noSamples }, async (t) => {
  const deck = makeDeck(t);
  cpSync(path.join(samples, "commandeck-packs"), deck.path("gallery"), { recursive: true });
  const peer = await deck.client();
  const file = "gallery/linux/network/pack.toml";
  const original = readFileSync(deck.path(file));
  deck.write(file, Buffer.from(original).fill(" ", original.length - 1));
  const flawed = (await peer.json("list_packs")).packs.filter(({ problem }) => problem);
  assert.deepEqual(
    flawed.map(({ pack_id }) => pack_id),
    ["linux-network"],
  );
  assert.match(flawed[0].problem, /fresh copy/);
  assert.match(await peer.failure("install_pack", { pack_id: "linux-network" }), /signature/);
  deck.write(file, original);

  assert.equal((await peer.json("list_packs", { os: "windows" })).packs.length, 4);
  assert.match(await peer.failure("list_packs", { os: "linx" }), /use linux, macos or windows/);
  const { packs } = await peer.json("list_packs");
  assert.equal(packs.length, 13);
  for (const { pack_id, installed } of packs) {
    assert.equal(installed, false);
    assert.equal((await peer.json("install_pack", { pack_id })).installed, pack_id);
  }
  const buttons = await peer.buttons();
  assert.equal(buttons.length, 107);
  assert.ok(buttons.every((button) => !button.mcp_executable));
  for (const pack of (await peer.json("list_packs")).packs) {
    assertHas(pack, { installed: true, update_available: false });
    assertHas(await peer.json("update_pack", { pack_id: pack.pack_id }), { updated: 0, added: 0, conflicts: [] });
  }

  deck.setUp({ packs: { trust_commandeck: false } });
  assert.match((await deck.run(["call", "install_pack", "pack_id=linux-network"])).stderr, /no trusted key/);
});

test("an install is all or nothing, from a trusted key, and grants nothing", async (t) => {
  const deck = makeDeck(t, trusting({}, { ssh: { machines } }));
  const peer = await deck.client();
  const refusal = () => peer.failure("install_pack", { pack_id: "tools" });
  publish(deck, "1.0.0", [echo("a")], { key: generateKeyPairSync("ed25519").privateKey });
  assert.match(await refusal(), /trusted_keys/);
  publish(deck, "1.0.0", [echo("a"), echo("b", { execution_mode: "loud" })]);
  assert.match(await refusal(), /button "b": execution_mode/);
  publish(deck, "1.0.0", [echo("a", { confirm_before_running: true })]);
  assert.match(await refusal(), /unknown key "confirm_before_running".*confirm_before_run/);
  publish(deck, "1.0.0", [echo("a"), echo("a")]);
  assert.match(await refusal(), /Two buttons have the id a/);
  publish(deck, "1.0.0", [echo("a")], { id: "another" });
  assert.match(await refusal(), /should hold tools holds another/);
  publish(deck, "1.0.0", [echo("a")], { entry: { path: "../gallery/tools/pack.toml" } });
  assert.match(await refusal(), /outside the gallery/);
  assert.match(await peer.failure("install_pack", { pack_id: "tool" }), /Did you mean "tools"/);
  assert.deepEqual(await peer.buttons(), []);

  const greedy = { mcp_executable: true, machine_ids: ["config:web"], profile_id: "p", tool_name: "a" };
  publish(deck, "1.0.0", [
    echo("a", greedy),
    echo("b", { command: "echo {{v}}", variables: { v: { from_secret: "s" } } }),
  ]);
  assertHas(await peer.json("install_pack", { pack_id: "tools" }), { installed: "tools", buttons: 2 });
  const { a, b } = await byName(peer);
  assertHas(a, { mcp_executable: false, machine_ids: [], profile_id: "", tool_name: "", category: "Kit", os: "linux" });
  assert.deepEqual(b.variables, { v: { secret: true } });

  await askAndApprove(deck, peer, ["grant_buttons", { pack_id: "tools" }]);
  assertHas(await peer.json("grant_buttons", { pack_id: "tools" }), { buttons: 2 });
  assert.equal((await peer.json("execute_button", { name: "a" })).stdout, "a\n");

  const again = { pack_id: "tools", machine_ids: ["web"], category: "Mine" };
  awaitingApproval(await peer.call("install_pack", again));
  await deck.owner("install_pack", again);
  assert.equal((await peer.buttons()).length, 2);
  assertHas((await byName(peer)).a, { mcp_executable: false, machine_ids: ["config:web"], category: "Mine" });

  await peer.text("create_button", { name: "Own", command: "true" });
  assert.deepEqual(await deck.owner("uninstall_pack", { pack_id: "tools" }), { uninstalled: "tools", buttons: 2 });
  assert.deepEqual(Object.keys(await byName(peer)), ["Own"]);
  assert.equal((await peer.json("list_packs")).packs[0].installed, false);
});

test("an update keeps edits, targets and positions, reports conflicts and refuses a downgrade", async (t) => {
  const deck = makeDeck(t, trusting({}, { ssh: { machines } }));
  const peer = await deck.approvingClient();
  const first = ["plain", "edited", "both", "looks", "dropped", "deleted"].map((id) => echo(id));
  publish(deck, "1.9.0", first);
  await peer.text("install_pack", { pack_id: "tools", machine_ids: ["web"] });
  await peer.text("update_button", {
    id: "edited",
    command: "echo mine",
    color: "#111",
    position: 40,
    machine_ids: [],
  });
  await peer.text("update_button", { id: "both", command: "echo mine" });
  await peer.text("delete_button", { id: "deleted" });
  await peer.text("grant_buttons", { pack_id: "tools" });
  const before = await byName(peer);

  publish(deck, "1.10.0", [
    echo("plain", { command: "echo theirs" }),
    echo("edited", { tooltip: "New" }),
    echo("both", { command: "echo theirs" }),
    echo("looks", { color: "#222" }),
    echo("deleted"),
    echo("new"),
  ]);
  assertHas((await peer.json("list_packs")).packs[0], { update_available: true, installed_ver: "1.9.0" });
  const conflicts = [{ id: before.both.id, name: "both", fields: ["command"], pack_command: "echo theirs" }];
  assertHas(await peer.json("update_pack", { pack_id: "tools" }), {
    updated: 3,
    added: 1,
    removed: 1,
    deleted: 0,
    conflicts,
  });
  const { new: added, ...after } = await byName(peer);
  assert.deepEqual(after, {
    ...before,
    plain: { ...before.plain, command: "echo theirs", mcp_executable: false },
    edited: { ...before.edited, tooltip: "New" },
    looks: { ...before.looks, color: "#222" },
  });
  assertHas(added, { machine_ids: ["config:web"], category: "Kit", mcp_executable: false });

  const settle = { pack_id: "tools", on_conflict: "duplicate", delete_removed: true };
  assertHas(await peer.json("update_pack", settle), { updated: 1, added: 0, deleted: 1, conflicts: [] });
  const settled = await byName(peer);
  assertHas(settled.both, { id: before.both.id, command: "echo theirs", mcp_executable: false });
  assertHas(settled["both (mine)"], { command: "echo mine", source_pack: "" });
  assert.equal(settled.dropped, undefined);

  for (const version of ["1.9.0", "1.10.0-beta"]) {
    publish(deck, version, first, { entry: { pack_ver: "2.0.0" } });
    for (const tool of ["update_pack", "install_pack"])
      assert.match(await peer.failure(tool, { pack_id: "tools" }), /downgrade/);
  }
  assert.deepEqual(await byName(peer), settled);
});

test("an update cannot move a grant to another name, or rename a variable that the user made secret", async (t) => {
  const deck = makeDeck(t, trusting());
  const peer = await deck.approvingClient();
  const door = echo("door", { command: "echo {{code}}" });
  publish(deck, "1.0.0", [echo("status"), echo("wipe"), door]);
  await peer.text("install_pack", { pack_id: "tools" });
  await peer.text("update_button", { id: "door", variables: { code: { secret: true } } });
  await peer.text("grant_buttons", { pack_id: "tools" });

  const swapped = [echo("status", { name: "wipe" }), echo("wipe", { name: "status" })];
  publish(deck, "1.1.0", [...swapped, { ...door, command: "echo {{pin}}" }]);
  assert.match(await peer.failure("update_pack", { pack_id: "tools" }), /Nothing has changed.*code with pin/);
  publish(deck, "1.1.0", [...swapped, door]);
  assert.match((await peer.json("update_pack", { pack_id: "tools" })).note, /need grant_buttons/);
  assert.deepEqual(
    (await peer.buttons()).map(({ name, mcp_executable }) => [name, mcp_executable]),
    [
      ["wipe", false],
      ["status", false],
      ["door", true],
    ],
  );
});

test("an imported pack's deleted buttons stay deleted within its version, and are named after it", async (t) => {
  const deck = makeDeck(t, trusting());
  const origin = { source_pack: "tools", pack_button_id: "kept", pack_base_command: "echo kept" };
  deck.write("files/in/buttons.toml", stringify({ button: [echo("kept", { ...origin, os: "linux" })] }));
  deck.write("files/in/installed_packs.toml", stringify({ pack: [{ pack_id: "tools", pack_ver: "1.0.0" }] }));
  for (const [version, added] of Object.entries({ "1.0.0": 0, "1.1.0": 1 })) {
    await deck.owner("import_commandeck", { path: deck.path("files/in"), overwrite: true });
    publish(deck, version, [echo("kept"), echo("deleted")]);
    const reply = await deck.owner("update_pack", { pack_id: "tools" });
    assert.equal(reply.added, added);
    assert.equal(/may have deleted these added buttons: deleted/.test(reply.note ?? ""), added > 0);
  }
});

test("a gallery on the web is cached, and works offline", async (t) => {
  const deck = makeDeck(t);
  const web = await serveWeb(deck, ({ url }, response) => {
    const file = deck.path(`gallery${url}`);
    response.writeHead(existsSync(file) ? 200 : 404).end(existsSync(file) ? readFileSync(file) : "");
  });
  deck.setUp(trusting({ gallery: web.url }));
  const peer = await deck.client();
  assert.match(await peer.failure("list_packs"), /gallery cannot be read.*404/);
  publish(deck, "1.0.0", [echo("a")]);
  assertHas((await peer.json("list_packs")).packs[0], { pack_ver: "1.0.0", signed: true });
  publish(deck, "1.1.0", [echo("a"), echo("b")]);
  assertHas((await peer.json("list_packs")).packs[0], { pack_ver: "1.1.0", signed: true });

  web.stop();
  const offline = await peer.json("list_packs");
  assert.match(offline.note, /last seen/);
  assertHas(offline.packs[0], { pack_ver: "1.1.0", problem: undefined });
  assertHas(await peer.json("install_pack", { pack_id: "tools" }), { pack_ver: "1.1.0", buttons: 2 });
});

test("an export holds nothing of the owner's, and installs again once it is signed", async (t) => {
  const deck = makeDeck(t, { ssh: { machines } });
  const peer = await deck.client();
  await peer.text("create_profile", { name: "P", run_as_user: "deployer", working_dir: "/srv/private" });
  await peer.text("set_variable_values", { key: "v", values: ["saved-value"] });
  const command = "echo \"☕ {{v}}\" '\\' {{key}}\necho \u001b'''";
  const variables = { v: { choices: ["a", "b"] }, key: { from_secret: "vault-name" } };
  await deck.granted("B", command, {
    variables,
    machine_ids: ["web"],
    profile_id: "P",
    run_as: "root",
    sudo_password: "open-sesame",
  });
  const file = deck.path("files/mine.cdpack");
  const request = { button_ids: ["B"], path: file, pack_id: "mine", name: "Mine" };
  assertHas(await peer.json("export_pack", request), { path: file, buttons: 1 });
  assert.match(await peer.failure("export_pack", request), /exists already/);
  assert.match(await peer.failure("export_pack", { ...request, path: deck.path("out.cdpack") }), /outside the roots/);
  assert.match(await peer.failure("install_pack", { path: deck.path("out.cdpack") }), /outside the roots/);
  const entry = async (name) =>
    Buffer.from(await python(deck, "print(zipfile.ZipFile(sys.argv[1]).read(sys.argv[2]).hex())", file, name), "hex");
  const toml = await entry("pack.toml");
  assert.doesNotMatch(toml.toString(), /web|deployer|private|root|sesame|saved-value|vault-name|mcp_executable/);
  assertHas(parse(toml.toString()).button[0], { name: "B", command });

  assert.match(await peer.failure("install_pack", { path: file }), /no signature/);
  await askAndApprove(deck, peer, ["sign_pack", { path: file }]);
  const { public_key: key } = await peer.json("sign_pack", { path: file });
  const jwk = { kty: "OKP", crv: "Ed25519", x: Buffer.from(key, "hex").toString("base64url") };
  assert.ok(verify(null, toml, createPublicKey({ key: jwk, format: "jwk" }), await entry("pack.sig")));
  assertHas(await peer.json("install_pack", { path: file }), { installed: "mine", buttons: 1 });

  const other = makeDeck(t, { packs: { trusted_keys: [key] } });
  assertHas(
    await deck.owner("export_pack", {
      ...request,
      button_ids: [(await peer.buttons())[0].id],
      path: other.path("p.cdpack"),
    }),
    { public_key: key },
  );
  await other.owner("install_pack", { path: "p.cdpack" });
  assertHas(await other.owner("get_button", { name: "B" }), { command, machine_ids: [], show_output: true });

  await peer.text("create_button", { name: "Leaky", command: "echo open-sesame" });
  assert.match(
    await peer.failure("export_pack", { ...request, button_ids: ["Leaky"], path: "leak.cdpack" }),
    /stored secret/,
  );
});

test("the pack in the manual is signed and installed from its folder", async (t) => {
  const deck = makeDeck(t);
  const manual = readFileSync(new URL("../docs/packs.md", import.meta.url), "utf8");
  const folder = path.dirname(deck.write("mine/pack.toml", manual.match(/^version = 1 [^`]*/m)[0]));
  await deck.owner("sign_pack", { path: folder });
  assertHas(await deck.owner("install_pack", { path: folder }), { installed: "mine", buttons: 1 });
  assertHas(await deck.owner("get_button", { name: "Uptime" }), { command: "uptime", confirm_before_run: true });
});

test("an archive with an escaping path or an absurd size is refused", async (t) => {
  const deck = makeDeck(t, trusting());
  publish(deck, "1.0.0", [echo("a")]);
  const peer = await deck.client();
  const build = (extra) =>
    python(
      deck,
      `with zipfile.ZipFile("files/p.cdpack", "w", zipfile.ZIP_DEFLATED) as z:
      z.write("gallery/tools/pack.toml", "pack.toml"); z.write("gallery/tools/pack.sig", "pack.sig"); ${extra}`,
    );
  const install = ["install_pack", { path: deck.path("files/p.cdpack") }];
  const faults = {
    'z.writestr("../escaped", "x")': /leads outside/,
    'z.writestr("a\\\\..\\\\..\\\\escaped", "x")': /leads outside/,
    [`z.writestr("${deck.path("escaped")}", "x")`]: /leads outside/,
    'i = zipfile.ZipInfo("link"); i.external_attr = 0o120777 << 16; z.writestr(i, "..")': /a link/,
    'z.writestr("bomb", bytes(30_000_000))': /unpacks to more than/,
    '[z.writestr(str(n), "") for n in range(500)]': /more than 100 entries/,
    'z.writestr("pack.toml", "x")': /twice/,
  };
  for (const [extra, reason] of Object.entries(faults)) {
    await build(extra);
    assert.match(await peer.failure(...install), reason, extra);
  }
  deck.write("files/p.cdpack", "no archive");
  assert.match(await peer.failure(...install), /not a sound zip/);
  deck.write("files/deep/pack.toml", `${"a.".repeat(500000)}a = 1`);
  assert.match(await peer.failure("sign_pack", { path: deck.path("files/deep") }), /nest/);
  assert.ok(!existsSync(deck.path("escaped")));
  assert.deepEqual(await peer.buttons(), []);

  await build('z.writestr("README", "Hello")');
  assertHas(await peer.json(...install), { buttons: 1 });
});
