// `toolhost backup` and `toolhost restore`.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import path from "node:path";
import test from "node:test";
import { gunzipSync, gzipSync } from "node:zlib";
import { parse } from "smol-toml";
import { makeHome, root, toolhost } from "./support/home.js";
import { getHealth, getPingStatus, getStatePath } from "./support/integrity.js";
import { makeLab } from "./support/lab.js";
import { alterStore, askAndApprove, audit, awaitingApproval, filesBelow } from "./support/owner.js";
import { connect } from "./support/peer.js";
import { modeOf, newUser, read } from "./support/setup.js";
import { until } from "./support/wait.js";
import { dice, queryStore } from "./stress/support.js";

const needsRoot = process.getuid() !== 0 && "it needs root";
const APP_DIRECTORY = "plugins/containers/apps/gitea";

async function createBackup(home, name = "backup.tar.gz") {
  await home.output(["backup", name]);
  return home.path(name);
}

/** Returns what the command tells the user. */
async function restoreBackup(home, file, ...options) {
  const { code, stderr } = await home.run(["restore", file, ...options]);
  assert.equal(code, 0, stderr);
  return stderr;
}

const getSavedDirectory = (output) => output.match(/What it replaced is in (\S+)\. To undo/)[1];
const listTokenNames = async (home) =>
  JSON.parse(await home.output(["token", "list", "--json"])).map(({ name }) => name);
const readAllFiles = (directory) => filesBelow(directory).map((file) => [file, fs.readFileSync(file)]);
const writeAppFile = (home, name, content) => home.write(getStatePath(home, `${APP_DIRECTORY}/${name}`), content);
const readAppFile = (home, name) => read(getStatePath(home, `${APP_DIRECTORY}/${name}`));

test("an installation moves to another home with its config, key, tokens, audit log and plugins' data", async (t) => {
  const source = makeLab(t);
  source.setUp({ roots: [source.path("projects"), "~/src", "/srv"] });
  const token = await source.createToken("laptop", "--role", "admin");
  await source.output(["secret", "set", "database"], { input: "correct-horse-battery" });
  await source.output(["call", "remember", `text=${getStatePath(source, APP_DIRECTORY)}`]);
  await source.output(["call", "create_button", "name=Logs", `command=ls ${source.path("logs")}`]);
  const fileName = `données ${"x".repeat(150)}\n.db`;
  fs.chmodSync(writeAppFile(source, fileName, "app data"), 0o640);
  fs.symlinkSync("../target", getStatePath(source, `${APP_DIRECTORY}/link`));
  execFileSync("mkfifo", [getStatePath(source, `${APP_DIRECTORY}/fifo`)]);
  await source.output(["call", "run", "command=true"]);
  const sourceRows = await audit(source);
  const archive = await createBackup(source);
  assert.equal(modeOf(archive), 0o600);
  const listing = execFileSync("tar", ["-tzf", archive], { encoding: "utf8" });
  assert.match(listing, /^state\/toolhost\.db$/m);
  assert.doesNotMatch(listing, /jobs|fifo|changes|-wal/);

  const destination = newUser(t);
  const output = await restoreBackup(destination, archive);
  assert.match(output, /plugin buttons \(\d+\) still mention/);
  assert.doesNotMatch(output, /To undo/);
  assert.deepEqual(parse(read(destination.configFile)).roots, [destination.path("projects"), "~/src", "/srv"]);
  assert.deepEqual((await audit(destination)).slice(0, -1), sourceRows);
  assert.equal((await audit(destination)).at(-1).tool, "restore");
  const peer = await connect(destination, { transport: "http", token });
  assert.equal(await peer.text("leak", { text: "database" }), "21 bytes: [masked]");
  assert.equal(await peer.text("recall"), getStatePath(destination, APP_DIRECTORY));
  assert.equal(readAppFile(destination, fileName), "app data");
  assert.equal(modeOf(getStatePath(destination, `${APP_DIRECTORY}/${fileName}`)), 0o640);
  assert.equal(fs.readlinkSync(getStatePath(destination, `${APP_DIRECTORY}/link`)), "../target");
  for (const name of ["", "toolhost.db", "secret.key"])
    assert.equal(modeOf(getStatePath(destination, name)) & 0o077, 0);
});

test("the config's paths follow the state directory, and its other bytes stay", async (t) => {
  const source = makeHome(t);
  const formatConfig = (state, certificate, rootPath) =>
    `\uFEFFstate_dir = ${state} # é\r\nroots = ["/é", ${rootPath},\r\n  '/srv']\r\n` +
    `[http]\r\ntls = { certificate = ${certificate}, key = "key.pem" }\r\n`;
  source.configure(formatConfig("'~/state'", '"""~/state/tls/certificate.pem"""', `'${source.path("a")}'`));
  source.write("state/tls/certificate.pem", "certificate");
  const archive = await createBackup(source);

  const destination = makeHome(t, { state_dir: "~/other state" });
  await restoreBackup(destination, archive);
  const paths = ["other state", "other state/tls/certificate.pem", "a"].map((name) => destination.path(name));
  assert.equal(read(destination.configFile), formatConfig(...paths.map((name) => JSON.stringify(name))));
  assert.equal(read(paths[1]), "certificate");

  const thirdHome = makeHome(t, { state_dir: "~/third" });
  await restoreBackup(thirdHome, await createBackup(makeHome(t)));
  assert.equal(parse(read(thirdHome.configFile)).state_dir, thirdHome.path("third"));
});

test("running servers continue with the restored state, and nothing revoked works again", async (t) => {
  const lab = makeLab(t, { plugins: { admin: {} } });
  const tokens = {};
  const createToken = async (name) => (tokens[name] = await lab.createToken(name, "--role", "admin"));
  for (const name of ["kept", "revoked", "regenerated"]) await createToken(name);
  const peer = await connect(lab, { transport: "http", token: tokens.kept });
  const stdioPeer = await connect(lab);
  const connectAs = (name) => connect(lab, { server: peer.server, token: tokens[name] });
  await peer.text("remember", { text: "old" });
  await askAndApprove(lab, peer, ["destroy", { text: "once" }]);
  await askAndApprove(lab, peer, ["destroy", { text: "kept" }], "--always");
  const approvalId = await askAndApprove(lab, peer, ["destroy", { text: "revoked" }], "--always");
  const archive = await createBackup(lab);

  await createToken("added");
  const stalePeers = await Promise.all(["added", "revoked", "regenerated"].map(connectAs));
  await peer.text("remember", { text: "new" });
  await peer.text("destroy", { text: "once" });
  await lab.output(["approvals", "--revoke", approvalId]);
  await lab.output(["token", "revoke", "revoked"]);
  tokens.regenerated = (await lab.output(["token", "regenerate", "regenerated"])).trim();
  await lab.output(["call", "set_setting", "key=policy.tools.look", "value=deny"]);
  await until(async () => !(await stdioPeer.toolNames()).includes("look"));
  const rows = await audit(lab);
  const output = await restoreBackup(lab, archive);

  assert.match(output, /stay revoked: revoked\..*access: regenerated\..*no longer work: added\./s);
  assert.deepEqual((await audit(lab)).slice(0, rows.length), rows);
  for (const stalePeer of stalePeers) assert.equal(await getPingStatus(stalePeer), 401);
  for (const client of [peer, stdioPeer, await connectAs("regenerated")])
    assert.equal(await client.text("recall"), "old");
  await until(async () => (await stdioPeer.toolNames()).includes("look"));
  await peer.text("destroy", { text: "kept" });
  for (const text of ["once", "revoked"]) awaitingApproval(await peer.call("destroy", { text }));
  assert.deepEqual(await getHealth(peer.server), { code: 200, status: "ok" });
  await lab.output(["token", "revoke", "kept"]);
  assert.equal(await getPingStatus(peer), 401);
});

test("a restore keeps revocations and newer audit rows after older rows were pruned", async (t) => {
  const lab = makeLab(t);
  const peer = await connect(lab);
  const call = ["destroy", { text: "revoked" }];
  const approvalId = await askAndApprove(lab, peer, call, "--always");
  const archive = await createBackup(lab);
  await lab.output(["approvals", "--revoke", approvalId]);
  await lab.output(["call", "remember", "text=newer"]);
  await alterStore(lab, "DELETE FROM audit WHERE id < (SELECT max(id) FROM audit)");
  const [newerRow] = await audit(lab);
  await restoreBackup(lab, archive);

  assert.deepEqual(
    (await audit(lab)).find(({ id }) => id === newerRow.id),
    newerRow,
  );
  awaitingApproval(await peer.call(...call));
});

test("another installation's audit rows are added once, finished, and with ids of their own", async (t) => {
  const [source, destination] = [makeHome(t), makeHome(t)];
  await source.output(["call", "run", "name=remote", "command=sleep 600", "wait_seconds=0"]);
  source.defer(() => source.run(["call", "kill", "process_id=remote"]));
  const archive = await createBackup(source);
  await destination.output(["call", "run_command", "command=true"]);
  const [localRow] = await audit(destination);
  await restoreBackup(destination, archive);
  await restoreBackup(destination, archive);

  const rows = await audit(destination);
  assert.deepEqual(rows[0], localRow);
  assert.deepEqual(
    rows.filter(({ tool }) => tool === "run").map(({ outcome }) => outcome),
    ["interrupted"],
  );
});

test("a restore does not lift a pause", async (t) => {
  for (const [backupPolicy, isPausedInFile] of [
    [{}, false],
    [{}, true],
    [{ paused: false }, true],
  ]) {
    const lab = makeLab(t, { plugins: { admin: {} }, policy: backupPolicy });
    const archive = await createBackup(lab);
    if (isPausedInFile) lab.setUp({ policy: { paused: true } });
    else await lab.output(["call", "set_setting", "key=policy.paused", "value=true"]);
    assert.match(await restoreBackup(lab, archive), /stays paused/);
    assert.match(await (await connect(lab)).refusal("edition"), /paused/);
  }
});

test("a restore saves what it replaces, leaves jobs running, and can be undone", async (t) => {
  const source = makeLab(t, { audit_days: 11 });
  await source.output(["secret", "set", "database"], { input: "source value" });
  writeAppFile(source, "data", "source");
  const archive = await createBackup(source);

  const lab = makeLab(t, { audit_days: 22, policy: { tools: { run: "allow" } } });
  await lab.output(["secret", "set", "database"], { input: "a longer current value" });
  await lab.createToken("laptop");
  writeAppFile(lab, "data", "current");
  const extraFile = lab.write(getStatePath(lab, "plugins/extra/notes"), "extra");
  const config = read(lab.configFile);
  const peer = await connect(lab);
  await peer.text("run", { command: "sleep 600", name: "sleeper" });

  const savedDirectory = getSavedDirectory(await restoreBackup(lab, archive));
  assert.deepEqual([readAppFile(lab, "data"), fs.existsSync(extraFile)], ["source", false]);
  assert.equal(parse(read(lab.configFile)).audit_days, 11);
  assert.equal(await peer.text("leak", { text: "database" }), "12 bytes: [masked]");
  assert.match(await peer.text("list"), /sleeper.*running/s);

  await restoreBackup(lab, savedDirectory);
  assert.deepEqual([readAppFile(lab, "data"), read(extraFile), read(lab.configFile)], ["current", "extra", config]);
  assert.equal(await peer.text("leak", { text: "database" }), "22 bytes: [masked]");
  assert.deepEqual(await listTokenNames(lab), ["laptop"]);
  assert.match((await lab.run(["restore", savedDirectory])).stderr, /no manifest\.json/);
});

test("a restore repairs a damaged store, a lost key and an empty config", async (t) => {
  const lab = makeLab(t);
  await lab.output(["secret", "set", "database"], { input: "a value" });
  const archive = await createBackup(lab);
  lab.write(getStatePath(lab, "toolhost.db"), "This is no database.");
  fs.rmSync(getStatePath(lab, "secret.key"));
  lab.configure("");
  const output = await restoreBackup(lab, archive);
  assert.match(output, /previous store was unusable.*toolhost token list/);
  assert.equal(read(path.join(getSavedDirectory(output), "state/toolhost.db")), "This is no database.");
  assert.match(await lab.output(["call", "leak", "text=database"]), /7 bytes: \[masked\]/);
});

test("a damaged archive is refused before anything is replaced", async (t) => {
  const lab = makeLab(t);
  await lab.output(["secret", "set", "database"], { input: "a value" });
  writeAppFile(lab, "data", "MARKER in the backup");
  const archive = fs.readFileSync(await createBackup(lab));
  writeAppFile(lab, "data", "current");
  const tar = gunzipSync(archive);
  const flipBit = (bytes, offset) => Buffer.from(bytes).fill(bytes[offset] ^ 4, offset, offset + 1);
  const { below } = dice("damaged archives");
  // The first bytes are gzip's header, and the last ones its trailer and tar's padding.
  const pickOffset = () => 10 + below(archive.length - 100);
  const damagedArchives = [
    "",
    "This is no archive.",
    gzipSync(flipBit(tar, tar.indexOf("MARKER"))),
    gzipSync(tar.subarray(0, tar.lastIndexOf("checksum"))),
    execFileSync("tar", ["-czf", "-", "-C", lab.stateDir, "."]),
    ...Array.from({ length: 5 }, () => archive.subarray(0, pickOffset())),
    ...Array.from({ length: 10 }, () => flipBit(archive, pickOffset())),
  ];
  const files = readAllFiles(lab.stateDir);
  for (const [index, content] of damagedArchives.entries()) {
    const { code, stderr } = await lab.run(["restore", lab.write("damaged.tar.gz", content)]);
    assert.equal(code, 1, `archive ${index}`);
    assert.match(stderr, /damaged\.tar\.gz, and nothing was replaced\. It is damaged/);
  }
  assert.deepEqual(readAllFiles(lab.stateDir), files);
});

test("a restore that fails midway moves every file back", async (t) => {
  const lab = makeLab(t);
  for (const name of ["first", "second"]) lab.write(getStatePath(lab, `plugins/${name}/data`), "backup");
  const archive = await createBackup(lab);
  const firstFile = lab.write(getStatePath(lab, "plugins/first/data"), "current");
  await lab.createToken("laptop");
  // A rename from another file system fails.
  const otherDirectory = fs.mkdtempSync("/dev/shm/toolhost-");
  lab.defer(() => fs.rmSync(otherDirectory, { recursive: true }));
  if (fs.statSync(otherDirectory).dev === fs.statSync(lab.folder).dev) return t.skip("it needs a second file system");
  fs.rmSync(getStatePath(lab, "plugins/second"), { recursive: true });
  fs.symlinkSync(otherDirectory, getStatePath(lab, "plugins/second"));
  const { code, stderr } = await lab.run(["restore", archive]);
  assert.equal(code, 1);
  assert.match(stderr, /nothing was replaced.*cross-device/);
  assert.deepEqual([read(firstFile), await listTokenNames(lab)], ["current", ["laptop"]]);
  assert.deepEqual(fs.readdirSync(getStatePath(lab, "before-restore")), []);
});

test("backup replaces a file only on request, and never writes into the state directory", async (t) => {
  const lab = makeLab(t);
  const file = lab.write("backup.tar.gz", "existing");
  assert.match((await lab.run(["backup", file])).stderr, /exists already.*--replace/);
  assert.equal(read(file), "existing");
  await lab.output(["backup", file, "--replace"]);
  assert.equal(modeOf(file), 0o600);
  assert.equal((await lab.run(["backup", getStatePath(lab, "toolhost.db"), "--replace"])).code, 2);
  assert.deepEqual(fs.readdirSync(lab.folder).toSorted(), [".config", ".local", "backup.tar.gz"]);
});

test("backups that are made while a server writes are consistent", async (t) => {
  const lab = makeLab(t);
  const peer = await connect(lab);
  let acknowledgedCount = 0;
  let isWriting = true;
  const writer = (async () => {
    for (; isWriting; acknowledgedCount++) await peer.text("remember", { text: `${acknowledgedCount + 1}` });
  })();
  const backups = [];
  await until(() => acknowledgedCount > 0);
  for (let index = 0; index < 5; index++) backups.push([acknowledgedCount, await createBackup(lab, `${index}.tar.gz`)]);
  isWriting = false;
  await writer;
  for (const [minimumCount, archive] of backups) {
    const destination = newUser(t);
    await restoreBackup(destination, archive);
    const count = Number((await destination.output(["call", "recall"])).match(/\d+/)[0]);
    const queries = ["PRAGMA integrity_check", "SELECT count(*) FROM audit WHERE tool = 'remember'"];
    const [[[integrity]], [[rowCount]]] = await queryStore(destination, ...queries);
    assert.equal(integrity, "ok");
    assert.ok(count >= minimumCount && [count, count + 1].includes(rowCount), `${minimumCount} ${count} ${rowCount}`);
  }
});

test("a store of format 1 is backed up unmigrated, and restores", async (t) => {
  const source = makeHome(t);
  fs.cpSync(path.join(root, "tests/format_1/state"), source.stateDir, { recursive: true });
  const archive = await createBackup(source);
  const archivedStore = execFileSync("tar", ["-xzOf", archive, "state/toolhost.db"]);
  for (const store of [archivedStore, fs.readFileSync(getStatePath(source, "toolhost.db"))])
    assert.equal(store.readUInt32BE(60), 1, "SQLite's user_version");
  const destination = makeHome(t);
  await destination.createToken("other");
  await restoreBackup(destination, archive);
  assert.deepEqual(await listTokenNames(destination), await listTokenNames(source));
});

test("root keeps the owners of apps' files", { skip: needsRoot }, async (t) => {
  const source = makeHome(t);
  fs.chownSync(writeAppFile(source, "data", "app"), 999, 998);
  const destination = makeHome(t);
  await restoreBackup(destination, await createBackup(source));
  const { uid, gid } = fs.statSync(getStatePath(destination, `${APP_DIRECTORY}/data`));
  assert.deepEqual([uid, gid], [999, 998]);
});

test(
  "another account restores a backup, and unreadable files are reported and kept",
  { skip: needsRoot },
  async (t) => {
    const source = makeHome(t);
    await source.createToken("laptop");
    writeAppFile(source, "data", "backup");
    const home = newUser(t);
    fs.copyFileSync(await createBackup(source), home.path("from-root.tar.gz"));
    execFileSync("chown", ["-R", "65534:65534", home.folder]);
    const start = home.start.bind(home);
    const setprivOptions = ["--reuid=65534", "--regid=65534", "--clear-groups"];
    home.start = (args) => start([...setprivOptions, toolhost, ...args], { command: "setpriv" });
    await restoreBackup(home, "from-root.tar.gz");
    assert.deepEqual(await listTokenNames(home), ["laptop"]);

    fs.chmodSync(writeAppFile(home, "unreadable", "owned by root"), 0o600);
    const { code, stderr } = await home.run(["backup", "incomplete.tar.gz"]);
    assert.equal(code, 1);
    assert.match(stderr, /incomplete.*gitea\/unreadable: Permission denied/s);
    writeAppFile(home, "data", "current");
    assert.match(await restoreBackup(home, "incomplete.tar.gz"), /Kept .*containers\/apps,/);
    assert.deepEqual([readAppFile(home, "data"), readAppFile(home, "unreadable")], ["current", "owned by root"]);
  },
);
