// `toolhost doctor`. setup_engine.test.js has it beside a real container engine.
import assert from "node:assert/strict";
import { once } from "node:events";
import { chmodSync, mkdirSync, rmSync } from "node:fs";
import { createServer } from "node:net";
import test from "node:test";
import { fixture, toolhost } from "./support/home.js";
import { serveHttp } from "./support/http.js";
import { freePort } from "./support/ports.js";
import { doctor, newUser } from "./support/setup.js";
import { noSshd, startSshd } from "./support/sshd.js";
import { until } from "./support/wait.js";

const noNetworks = process.getuid() !== 0 && "a network of its own needs root";

function homeWith(t, config) {
  const home = newUser(t);
  home.configure(config);
  return home;
}

function assertFinding(finding, level, message, fix = /./) {
  assert.equal(finding?.level, level, JSON.stringify(finding));
  assert.match(finding.message, message);
  if (level !== "ok") assert.match(finding.fix, fix);
}

test("with no config, nothing is a problem", async (t) => {
  const { code, about } = await doctor(newUser(t));
  assert.equal(code, 0);
  assertFinding(about("config"), "ok", /the defaults hold/);
  assertFinding(about("commands"), "ok", /shell/);
});

test("a broken config is a finding with its line, and exit code 2", async (t) => {
  for (const [text, message] of [
    ["[http\n", /config\.toml:1:\d+: this is not valid TOML/],
    ["\n[http]\nlisen = 1", /config\.toml:3: http\.lisen: unknown key.*"listen"/],
    ["[plugins.buttons]\nallow_executon = true", /config\.toml:2: .*"allow_execution"/],
  ]) {
    const { code, about } = await doctor(homeWith(t, text));
    assert.equal(code, 2);
    assertFinding(about("config"), "problem", message);
  }
  assertFinding((await doctor(newUser(t), "--config", "none.toml")).about("config"), "problem", /none\.toml/, /init/);
});

test("each fault is found at once, with its fix", async (t) => {
  const home = homeWith(t, {
    roots: ["~/gone"],
    policy: { paused: true, notify_command: ["no-such-notifier"], tools: { run_comand: "deny" } },
    plugins: {
      mine: { path: "missing.so" },
      processes: { shell: "/no/such/shell" },
      containers: { compose: "/no/such/compose", apps_dir: "~/file/apps" },
      buttons: { button: [{ name: "Uptime", command: "uptime" }] },
    },
  });
  home.write("file", "");
  const { code, about, findings } = await doctor(home);
  assert.equal(code, 1);
  assertFinding(about("roots"), "problem", /no folder .*gone/);
  assertFinding(about("policy"), "problem", /no-such-notifier/);
  assert.ok(findings.some(({ message }) => message.includes("paused")));
  assertFinding(about("rules"), "warning", /run_comand.*run_command/, /policy\.tools/);
  assertFinding(about("mine"), "problem", /no such file/, /enabled = false/);
  assertFinding(about("commands"), "problem", /shell/, /plugins\.processes/);
  assertFinding(about("engine"), "problem", /no-engine\.sock/, /Start the engine/);
  assertFinding(about("compose"), "warning", /no\/such\/compose/);
  assertFinding(about("apps"), "problem", /file\/apps/, /apps_dir/);
  assertFinding(about("buttons"), "warning", /may run none/, /allow_execution/);
  assert.match(
    (await home.run(["doctor"])).stdout,
    /^PROBLEM +roots +There is no folder.*\n +Fix: Create[^]*\n6 problems, \d warnings\.\n$/m,
  );
});

test("the fix for a permission is a command that works", async (t) => {
  const home = newUser(t);
  const file = home.write(
    "it's here/config.toml",
    '[http]\nlisten = "127.0.0.1:0"\ntls = { certificate = "c.pem", key = "k.pem" }',
  );
  const examine = () => doctor(home, "--config", file);
  assertFinding((await examine()).about("certificate"), "problem", /There is no .*c\.pem/, /toolhost certificate/);
  await home.output(["certificate", "--config", file]);
  chmodSync(file, 0o666);
  chmodSync(home.path("it's here"), 0o777);
  chmodSync(home.path("it's here/k.pem"), 0o644);
  const problems = (await examine()).findings.filter(({ level }) => level === "problem");
  assert.equal(problems.length, 3);
  for (const { fix } of problems) await home.output(["-c", fix], { command: "sh" });
  assert.equal((await examine()).code, 0);
});

test("a certificate that has expired, soon will, or has another key", async (t) => {
  const home = homeWith(t, { http: { tls: { certificate: "~/c.pem", key: "~/k.pem" } } });
  const openssl = (words) => home.output(words.split(" "), { command: "openssl" });
  const newKey = () =>
    openssl("req -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=x -keyout k.pem -out r.pem");
  home.write("names", "subjectAltName=IP:127.0.0.1");
  const lasting = async (days) => {
    await openssl(`x509 -req -in r.pem -key k.pem -extfile names -days ${days} -out c.pem`);
    return (await doctor(home)).about("certificate");
  };
  await newKey();
  await lasting(0);
  await until(async () => (await doctor(home)).about("certificate").message === "It has expired.");
  assertFinding(await lasting(3), "warning", /within [34] days/, /its issuer/);
  assertFinding(await lasting(90), "ok", /(89|90) more days/);
  await newKey();
  assertFinding((await doctor(home)).about("certificate"), "problem", /k\.pem/);
});

test("it tells our server from another program on its port", async (t) => {
  const port = await freePort();
  const home = homeWith(t, { http: { listen: `127.0.0.1:${port}` } });
  const other = createServer().listen(port, "127.0.0.1");
  await once(other, "listening");
  const taken = (await doctor(home)).about("server");
  await once(other.close(), "close");
  assertFinding(taken, "warning", /in use/, /http\.listen/);
  const server = await serveHttp(home);
  assertFinding((await doctor(home)).about("server"), "ok", new RegExp(`:${port}, as process ${server.child.pid}`));
});

test("it notices a server that still has the old certificate or address", async (t) => {
  const listen = `127.0.0.1:${await freePort()}`;
  const home = homeWith(t, { http: { listen, tls: { certificate: "certificate.pem", key: "key.pem" } } });
  await home.output(["certificate"]);
  await serveHttp(home);
  assertFinding((await doctor(home)).about("server"), "ok", /Running/);
  await home.output(["certificate"]);
  assertFinding((await doctor(home)).about("server"), "warning", /certificate from before/, /Restart/);
  home.configure({ http: { listen } });
  assertFinding((await doctor(home)).about("server"), "warning", /https:.*now says http:/, /Restart/);
});

test("links and clients' entries have the same address", { skip: noNetworks }, async (t) => {
  const home = homeWith(t, { http: { listen: "0.0.0.0:8765", allowed_hosts: ["nas.example:8443"] } });
  const server = home.start(["--net", toolhost, "serve", "--http"], { command: "unshare" });
  await server.printed(/listening on/);
  const { findings } = await doctor(home);
  assertFinding(
    findings.find(({ subject }) => subject === "server"),
    "ok",
    /at http:\/\/nas\.example:8443,/,
  );
});

test("a state that cannot be used does not stop the other checks", async (t) => {
  const home = homeWith(t, { roots: ["~"] });
  await home.output(["secret", "set", "word"], { input: "open sesame" });
  rmSync(`${home.stateDir}/secret.key`);
  assertFinding((await doctor(home)).about("state"), "problem", /secret\.key/);
  rmSync(home.stateDir, { recursive: true });
  mkdirSync(home.stateDir);
  home.write(`${home.stateDir}/toolhost.db`, "This is no database. ".repeat(100));
  const { code, about } = await doctor(home);
  assert.equal(code, 1);
  assertFinding(about("state"), "problem", /toolhost\.db/);
  assertFinding(about("roots"), "ok", /toolhost-/);
});

for (const isolate of [false, true]) {
  test(`a stranger's checks are run as the owner, and masked (isolate = ${isolate})`, async (t) => {
    const home = homeWith(t, { plugins: { patient: fixture("patient", { isolate }) } });
    await home.output(["secret", "set", "word"], { input: "open sesame" });
    const { code, about } = await doctor(home);
    assert.equal(code, 1);
    assertFinding(about("caller"), "ok", /^owner$/);
    assertFinding(about("door"), "warning", /^It opens to \[masked\]\./, /Lock it/);
    assertFinding(about("patient"), "problem", /^It fainted\.$/, /^Give it air\.$/);
    assert.ok(!(await home.run(["doctor"])).stdout.includes("\x1b"));
  });
}

test("each machine is tried, and the fix for an unknown key works", { skip: noSshd }, async (t) => {
  const sshd = await startSshd();
  t.after(() => sshd.stop());
  const home = newUser(t);
  const machines = { box: sshd.machine(), off: sshd.machine({ port: await freePort() }) };
  home.configure({ plugins: { ssh: sshd.settings(home, machines) } });
  home.write(".ssh/known_hosts", "");
  const { about } = await doctor(home);
  assertFinding(about("machine off"), "problem", /Cannot connect/, /machine is on/);
  assertFinding(about("machine box"), "problem", /host key .* is unknown/);
  await home.output(["-c", `"$0" ${about("machine box").fix.split("run: toolhost ")[1]}`, toolhost], { command: "sh" });
  assertFinding((await doctor(home)).about("machine box"), "ok", /@127\.0\.0\.1/);
});
