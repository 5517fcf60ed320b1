// A guard that cannot work refuses: no matching key, replaced state, or an empty or damaged store or config.
import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { copyFileSync, cpSync, existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import test from "node:test";
import { build, toolhost } from "./support/home.js";
import { serveHttp } from "./support/http.js";
import { copyStateDirectory, getHealth, getPingStatus, getStatePath, stateReplacements } from "./support/integrity.js";
import { makeLab } from "./support/lab.js";
import { alterStore } from "./support/owner.js";
import { connect, textOf } from "./support/peer.js";
import { doctor } from "./support/setup.js";
import { until } from "./support/wait.js";
import { queryStore } from "./stress/support.js";

const SECRET = "correct-horse-battery";
const KEY_ERROR = /secret\.key.*toolhost restore FILE.*toolhost secret remove NAME/s;

const setSecret = (home, name, value = SECRET) => home.output(["secret", "set", name], { input: value });
const waitForRefusal = (peer) => until(async () => (await peer.call("edition")).isError);

async function assertCommandFails(home, args, expectedMessage, expectedCode = 1) {
  const { code, stdout, stderr } = await home.run(args, { input: "a new value" });
  assert.equal(code, expectedCode, `${args.join(" ")}: ${stdout}${stderr}`);
  assert.match(stdout + stderr, expectedMessage);
}

async function assertDoctorProblem(home, expectedMessage) {
  const { code, about } = await doctor(home);
  assert.deepEqual([code, about("state").level], [1, "problem"]);
  assert.match(`${about("state").message} ${about("state").fix}`, expectedMessage);
}

const keyFaults = {
  "is missing": (file) => rmSync(file),
  "is empty": (file) => writeFileSync(file, ""),
  "holds another key": (file) => writeFileSync(file, randomBytes(32)),
  "has 33 bytes": (file) => writeFileSync(file, "\n", { flag: "a" }),
};

for (const [description, damageKey] of Object.entries(keyFaults)) {
  test(`calls are refused while secret.key ${description}`, async (t) => {
    const lab = makeLab(t);
    await setSecret(lab, "database");
    const keyFile = getStatePath(lab, "secret.key");
    const key = readFileSync(keyFile);
    const runningPeer = await connect(lab, { transport: "http" });
    damageKey(keyFile);
    await waitForRefusal(runningPeer);
    const peers = [runningPeer, await connect(lab)];

    for (const peer of peers) {
      for (const tool of ["look", "change"]) assert.match(await peer.failure(tool, { text: SECRET }), KEY_ERROR);
      assert.ok((await peer.failure("edition")).includes(`${keyFile} ${description}`));
      await peer.server.printed(KEY_ERROR);
    }
    await assertCommandFails(lab, ["call", "change", "text=a"], KEY_ERROR);
    await assertCommandFails(lab, ["secret", "set", "second"], KEY_ERROR);
    await assertCommandFails(lab, ["backup", "backup.tar.gz"], KEY_ERROR);
    assert.deepEqual(lab.journal(), []);
    assert.deepEqual(await getHealth(runningPeer.server), {
      code: 503,
      status: "unavailable",
      reason: "secret_key_invalid",
    });
    await assertDoctorProblem(lab, KEY_ERROR);

    writeFileSync(keyFile, key);
    for (const peer of peers) assert.equal(await peer.text("leak", { text: "database" }), "21 bytes: [masked]");
    assert.deepEqual(await getHealth(runningPeer.server), { code: 200, status: "ok" });
  });
}

test("a call that is running when the key is lost says that it has run", async (t) => {
  const lab = makeLab(t);
  await setSecret(lab, "database");
  const peer = await connect(lab);
  const id = await lab.hold(peer, "gate", "hold_change");
  rmSync(getStatePath(lab, "secret.key"));
  await waitForRefusal(peer);
  assert.doesNotMatch(await peer.failure("change", { text: "a" }), /has run/);
  lab.open("gate");
  assert.match(textOf((await peer.reply(id)).result), /has run, but its result is withheld.*secret\.key/);
});

test("secrets whose key is lost can be listed, removed and set again", async (t) => {
  const lab = makeLab(t);
  for (const name of ["first", "second"]) await setSecret(lab, name);
  rmSync(getStatePath(lab, "secret.key"));
  const peer = await connect(lab);
  assert.match(await peer.failure("edition"), /2 secrets \(first, second\)/);
  assert.match(await lab.output(["secret", "list"]), /first.*second/s);
  await assertCommandFails(lab, ["secret", "set", "second"], /1 secret \(first\)/);
  await lab.output(["secret", "remove", "first"]);
  await setSecret(lab, "second", "replacement");
  assert.equal(await peer.text("leak", { text: "second" }), "11 bytes: [masked]");
});

test("a store that mixes two keys names the secret that does not decrypt", async (t) => {
  const [lab, otherLab] = [makeLab(t), makeLab(t)];
  await setSecret(lab, "own");
  await setSecret(otherLab, "foreign");
  const attach = `ATTACH '${getStatePath(otherLab, "toolhost.db")}' AS other`;
  await alterStore(lab, `${attach}; INSERT INTO secrets SELECT * FROM other.secrets`);
  await assertCommandFails(lab, ["call", "edition"], /1 secret \(foreign\)/);
  await setSecret(lab, "foreign");
  assert.match(await lab.output(["call", "leak", "text=own"]), /21 bytes: \[masked\]/);
});

for (const [description, replaceState] of Object.entries(stateReplacements)) {
  test(`running servers refuse calls after ${description}`, async (t) => {
    const lab = makeLab(t);
    const token = await lab.createToken("laptop", "--role", "admin");
    copyStateDirectory(lab);
    const [httpPeer, stdioPeer] = [await connect(lab, { transport: "http", token }), await connect(lab)];
    for (const peer of [httpPeer, stdioPeer]) await peer.text("remember", { text: "before" });
    replaceState(lab);

    await waitForRefusal(stdioPeer);
    await until(async () => (await getPingStatus(httpPeer)) === 503);
    const message = await stdioPeer.failure("change", { text: "after" });
    assert.ok(message.includes(lab.stateDir), message);
    assert.match(message, /Restart it/);
    await httpPeer.server.printed(/refuses calls/);
    assert.deepEqual(await getHealth(httpPeer.server), { code: 503, status: "unavailable", reason: "state_replaced" });
    assert.deepEqual(lab.journal(), []);
  });
}

for (const description of ["the directory is replaced", "changes is deleted"]) {
  test(`doctor reports a server that refuses calls after ${description}, until it stops`, async (t) => {
    const lab = makeLab(t);
    await lab.createToken("laptop");
    copyStateDirectory(lab);
    const peer = await connect(lab);
    assert.equal((await doctor(lab)).about("instances"), undefined);
    stateReplacements[description](lab);
    const finding = await until(async () => (await doctor(lab)).about("instances"));
    assert.equal(finding.level, "problem");
    assert.match(finding.message, /refuses calls.*replaced or deleted/);
    await peer.server.stop();
    assert.equal((await doctor(lab)).about("instances"), undefined);
  });
}

test("a call in flight on HTTP is cancelled when the state directory is replaced", async (t) => {
  const lab = makeLab(t);
  const peer = await connect(lab, { transport: "http" });
  const id = await lab.hold(peer, "gate");
  stateReplacements["the directory is deleted"](lab);
  assert.match((await peer.reply(id)).error.message, /cancelled/);
});

function corruptTable(home, pageNumber) {
  const store = readFileSync(getStatePath(home, "toolhost.db"));
  writeFileSync(getStatePath(home, "toolhost.db"), store.fill(0xff, (pageNumber - 1) * 4096, pageNumber * 4096));
}

const storeFaults = {
  "is empty": (file) => writeFileSync(file, ""),
  "is missing": (file) => rmSync(file),
  "is damaged": (file) => writeFileSync(file, readFileSync(file).subarray(0, 8192)),
};

for (const [description, damageStore] of Object.entries(storeFaults)) {
  test(`a store that ${description} is refused, and left unchanged`, async (t) => {
    const lab = makeLab(t);
    await lab.createToken("laptop");
    const file = getStatePath(lab, "toolhost.db");
    damageStore(file);
    const readStore = () => existsSync(file) && readFileSync(file);
    const content = readStore();
    const expectedMessage = new RegExp(`toolhost\\.db ${description}.*toolhost restore FILE`);
    for (const args of [["serve"], ["token", "list"], ["backup", "backup.tar.gz"]])
      await assertCommandFails(lab, args, expectedMessage);
    await assertDoctorProblem(lab, expectedMessage);
    assert.deepEqual(readStore(), content);
  });
}

test("a corrupt page shows in doctor, and in /healthz once a call has met it", async (t) => {
  const lab = makeLab(t);
  const token = await lab.createToken("laptop", "--role", "admin");
  const [[[pageNumber]]] = await queryStore(lab, "SELECT rootpage FROM sqlite_schema WHERE name = 'audit'");
  corruptTable(lab, pageNumber);
  await assertDoctorProblem(lab, /toolhost\.db is damaged/);
  const peer = await connect(lab, { transport: "http", token });
  assert.match(await peer.failure("change", { text: "a" }), /toolhost\.db is damaged/);
  assert.deepEqual(await getHealth(peer.server), { code: 503, status: "unavailable", reason: "store_damaged" });
  assert.deepEqual(lab.journal(), []);
});

test("a database that is copied without its WAL is refused, and opens with it", async (t) => {
  const lab = makeLab(t);
  await lab.createToken("revoked");
  const peer = await connect(lab);
  await lab.output(["token", "revoke", "revoked"]);
  const copy = makeLab(t);
  mkdirSync(copy.stateDir, { recursive: true });
  const copyFile = (name) => copyFileSync(getStatePath(lab, name), getStatePath(copy, name));
  const expectedMessage = /toolhost\.db-wal is missing or empty/;

  // 600 calls write more than 1,000 WAL frames, so the second copy follows a periodic checkpoint.
  for (const callCount of [0, 600]) {
    for (let index = 0; index < callCount; index++) await peer.text("change", { text: "a" });
    copyFile("toolhost.db");
    await assertCommandFails(copy, ["serve"], expectedMessage);
    writeFileSync(getStatePath(copy, "toolhost.db-wal"), "");
    await assertDoctorProblem(copy, expectedMessage);
  }
  copyFile("toolhost.db-wal");
  assert.doesNotMatch(await copy.output(["token", "list"]), /revoked/);
});

test("a database opens without a WAL that has been checkpointed, by toolhost or another program", async (t) => {
  const lab = makeLab(t);
  await lab.output(["call", "remember", "text=closed"]);
  rmSync(getStatePath(lab, "toolhost.db-wal"));
  const peer = await connect(lab);
  assert.equal(await peer.text("recall"), "closed");
  await peer.text("remember", { text: "crashed" });
  peer.server.child.kill("SIGKILL");
  await peer.server.ended();
  await alterStore(lab, "SELECT * FROM tokens");
  assert.ok(!existsSync(getStatePath(lab, "toolhost.db-wal")));
  assert.match(await lab.output(["call", "recall"]), /crashed/);
});

test("a database without tables, as the first release leaves beside its WAL, is refused", async (t) => {
  const lab = makeLab(t);
  mkdirSync(lab.stateDir, { recursive: true });
  await alterStore(lab, "PRAGMA journal_mode = WAL");
  await assertCommandFails(lab, ["serve"], /not initialized.*toolhost\.db-wal/);
});

test("concurrent first starts share one store, and none takes it for damaged or replaced", async (t) => {
  for (let round = 0; round < 3; round++) {
    const lab = makeLab(t);
    const names = ["a", "b", "c", "d"];
    const [server] = await Promise.all([serveHttp(lab), ...names.map((name) => lab.createToken(name))]);
    assert.deepEqual(
      JSON.parse(await lab.output(["token", "list", "--json"])).map(({ name }) => name),
      names,
    );
    assert.deepEqual(await getHealth(server), { code: 200, status: "ok" });
  }
});

test("an empty config is refused, and one with only a comment gives the defaults", async (t) => {
  const lab = makeLab(t);
  for (const text of ["", "\n", "\uFEFF\r\n"]) {
    lab.configure(text);
    await assertCommandFails(lab, ["serve"], /config\.toml:1: the file is empty/, 2);
    assert.match((await doctor(lab)).about("config").message, /the file is empty/);
  }
  lab.configure("# Defaults.\n");
  assert.match(await lab.output(["tools"]), /run_command/);
});

test("a shipped plugin that is overwritten in place is reloaded, and a broken one leaves the old version", async (t) => {
  const lab = makeLab(t);
  const command = lab.path("installation/toolhost");
  cpSync(toolhost, command);
  const fileNames = ["processes.so", "buttons.so", "ssh.so", "packs.so"];
  for (const name of fileNames) cpSync(`${build}/plugins/${name}`, lab.path(`installation/plugins/${name}`));
  const start = lab.start.bind(lab);
  lab.start = (args) => start(args, { command });
  const peer = await connect(lab);
  const pluginFile = lab.path("installation/plugins/buttons.so");
  const original = readFileSync(pluginFile, "latin1");
  const listing = await peer.text("list_buttons");

  writeFileSync(pluginFile, original.slice(0, 10_000), "latin1");
  await peer.server.printed(/buttons did not load.*goes on serving/);
  assert.equal(await peer.text("list_buttons"), listing);
  writeFileSync(pluginFile, original.replaceAll("list_buttons", "list_renamed"), "latin1");
  await until(async () => (await peer.toolNames()).includes("list_renamed"));
  assert.equal(await peer.text("list_renamed"), listing);
});
