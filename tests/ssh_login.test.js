// Whatever ssh reaches, toolhost reaches; and no credential goes to a server whose key is not trusted.
import assert from "node:assert/strict";
import { once } from "node:events";
import { appendFileSync, copyFileSync, existsSync, readFileSync } from "node:fs";
import { createServer } from "node:net";
import { networkInterfaces } from "node:os";
import { after, describe, test } from "node:test";
import { faultyNetwork, reach, setSecret } from "./support/machines.js";
import { askAndApprove, awaitingApproval } from "./support/owner.js";
import { freePort } from "./support/ports.js";
import { noSshd, startSshd } from "./support/sshd.js";
import { until } from "./support/wait.js";

const sshd = await startSshd();
after(() => sshd?.stop());

const keygen = (home, ...args) => home.output(["-q", ...args], { command: "ssh-keygen" });
const fingerprintOf = async (home, file) => (await keygen(home, "-lf", file)).split(" ")[1];
const verdict = (peer, machine = "box") => peer.json("test_machine", { machine });

async function assertWorks(peer, route, machine = "box") {
  const found = await verdict(peer, machine);
  assert.deepEqual([found.problem, found.ok], [undefined, true]);
  if (route) assert.equal(found.route, route);
  assert.equal((await peer.run("id -un", { machine })).stdout, `${sshd.user}\n`);
}

async function assertFails(peer, step, problem, machine = "box") {
  const found = await verdict(peer, machine);
  assert.match(found.problem ?? "", problem);
  assert.deepEqual([found.ok, found.failed_step], [false, step]);
  return found;
}

describe("logging in", { skip: noSshd, concurrency: 3 }, () => {
  for (const [type, route] of Object.entries({ ed25519: "libssh2", ecdsa: "libssh2", rsa: undefined })) {
    test(`an ${type} key works plain, with a passphrase, and in an agent`, async (t) => {
      const machines = {
        box: sshd.machine({ identity_file: sshd.key(type) }),
        locked: sshd.machine({ identity_file: "~/locked key", passphrase_secret: "phrase" }),
        agent: sshd.machine({ identity_file: "" }),
      };
      const socket = `${sshd.clientDir}/agent-${type}`;
      const { home, peer } = await reach(t, sshd, machines, { env: { SSH_AUTH_SOCK: socket } });
      await assertWorks(peer, route);

      copyFileSync(sshd.key(type), home.path("locked key"));
      await keygen(home, "-p", "-a", "1", "-N", "open sesame", "-f", home.path("locked key"));
      await assertFails(peer, "login", /passphrase .* is missing or wrong/, "locked");
      await setSecret(home, "phrase", "open sesame");
      await assertWorks(peer, route, "locked");

      await assertFails(peer, "login", /accepted no key/, "agent");
      home.start(["-D", "-a", socket], { command: "ssh-agent" });
      await until(() => existsSync(socket));
      await home.output([sshd.key(type)], { command: "ssh-add" });
      await assertWorks(peer, route, "agent");

      const forwarded = async () => (await peer.run("ssh-add -l", { machine: "agent" })).stdout;
      assert.equal(await forwarded(), "");
      home.write(".ssh/config", "ForwardAgent yes\n");
      assert.match(await forwarded(), new RegExp(type, "i"));
    });
  }

  test("a password works, also where the server only asks interactively", async (t) => {
    const asking = await sshd.another("PasswordAuthentication=no");
    const login = { identity_file: "", password_secret: "login" };
    const machines = { box: sshd.machine(login), asking: sshd.machine({ ...login, port: asking.port }) };
    const { home, peer } = await reach(t, sshd, machines);
    await setSecret(home, "login", "not the password");
    await assertFails(peer, "login", /refused the password/);
    await setSecret(home, "login", sshd.password);
    await assertWorks(peer, "libssh2");
    await assertWorks(peer, "openssh", "asking");
    assert.equal((await peer.run("id -un", { user: "root" })).stdout, "root\n");
  });

  test("an alias from an included file has ssh's address, user, port and key, and follows changes", async (t) => {
    const { home, peer } = await reach(t, sshd, { box: { host: "web1" } });
    const section = (port) =>
      `Host web1\n HostName 127.0.0.1\n Port ${port}\n User ${sshd.user}\n IdentityFile ${sshd.key("ecdsa")}\n`;
    home.write(".ssh/config", `Include ${home.path(".ssh/conf.d")}/*\n`);
    home.write(".ssh/conf.d/web", section(sshd.port));
    await assertWorks(peer, "libssh2");
    const [{ user, port }] = (await peer.json("list_machines")).machines;
    assert.deepEqual([user, port], [sshd.user, sshd.port]);
    home.write(".ssh/conf.d/web", section(await freePort()));
    await assertFails(peer, "port", /Connection refused/);
    home.write(".ssh/config", "NoSuchOption yes\n");
    assert.match(await peer.failure("run_command", { command: "true", machine: "box" }), /line 1.*nosuchoption/i);
  });

  test("jump hosts work: another machine with a password, ProxyJump and ProxyCommand", async (t) => {
    const gate = await sshd.another("LogLevel=DEBUG1");
    const machines = {
      box: sshd.machine({ jump: "gate" }),
      gate: sshd.machine({ port: gate.port, identity_file: "", password_secret: "gate" }),
      jumped: sshd.machine({ host: "jumped" }),
      proxied: sshd.machine({ host: "proxied" }),
    };
    const { home, peer } = await reach(t, sshd, machines);
    await setSecret(home, "gate", sshd.password);
    const options = `-F none -i ${sshd.key()} -oUserKnownHostsFile=${home.path(".ssh/known_hosts")}`;
    home.write(
      ".ssh/config",
      `Host jumped\n HostName 127.0.0.1\n ProxyJump bastion
       Host proxied\n HostName 127.0.0.1\n ProxyCommand ssh ${options} -p ${gate.port} -W %h:%p ${sshd.user}@127.0.0.1
       Host bastion\n HostName 127.0.0.1\n Port ${gate.port}\n User ${sshd.user}\n IdentityFile ${sshd.key()}\n`,
    );
    const forwarded = () => gate.log().split(`target 127.0.0.1 port ${sshd.port}`).length;
    for (const machine of ["box", "jumped", "proxied"]) {
      const before = forwarded();
      await assertWorks(peer, "openssh", machine);
      await until(() => forwarded() > before);
    }
  });

  test("certificates work, for the user and for the host", async (t) => {
    const { home, peer } = await reach(t, sshd, { box: { host: "certified" } });
    for (const name of ["ca", "user", "host"]) await keygen(home, "-t", "ed25519", "-N", "", "-f", home.path(name));
    await keygen(home, "-s", "ca", "-I", "user", "-n", sshd.user, "user.pub");
    await keygen(home, "-s", "ca", "-I", "host", "-h", "-n", "127.0.0.1", "host.pub");
    copyFileSync(home.path("ca.pub"), `${sshd.home}/ca.pub`);
    const { port } = await sshd.another(
      `TrustedUserCAKeys=${sshd.home}/ca.pub`,
      `HostKey=${home.path("host")}`,
      `HostCertificate=${home.path("host-cert.pub")}`,
    );
    home.write(".ssh/known_hosts", `@cert-authority [127.0.0.1]:${port} ${readFileSync(home.path("ca.pub"))}`);
    home.write(
      ".ssh/config",
      `HostName 127.0.0.1\nPort ${port}\nUser ${sshd.user}\nIdentityFile ${home.path("user")}\n`,
    );
    await assertWorks(peer, "openssh");
  });

  const hasIpv6 = networkInterfaces().lo?.some(({ address }) => address === "::1");
  test("an IPv6 address works", async (t) => {
    // Without IPv6 on the loopback interface, a mapped address still takes the same code.
    const host = hasIpv6 ? "::1" : "::ffff:127.0.0.1";
    const { port } = await faultyNetwork(t, sshd.port, hasIpv6 ? host : "127.0.0.1");
    const { home, peer } = await reach(t, sshd, { box: sshd.machine({ host: `[${host}]`, port }) });
    home.write(".ssh/known_hosts", sshd.knownAs(`[${host}]:${port}`));
    await assertWorks(peer, "libssh2");
    assert.equal((await verdict(peer)).address, `${sshd.user}@[${host}]:${port}`);
  });

  test("test_machine names the step that fails", async (t) => {
    const mute = createServer((socket) => socket.on("error", () => {}).resume()).listen(0, "127.0.0.1");
    await once(mute, "listening");
    t.after(() => mute.close());
    const locked = await sshd.another("ForceCommand=echo No shell for you");
    const { peer } = await reach(t, sshd, {
      nameless: sshd.machine({ host: "no..such.invalid" }), // No resolver is asked about such a name.
      closed: sshd.machine({ port: await freePort() }),
      stranger: sshd.machine({ user: "stranger" }),
      keyless: sshd.machine({ identity_file: "~/missing" }),
      locked: sshd.machine({ port: locked.port }),
    });
    await assertFails(peer, "name", /Check its spelling/, "nameless");
    await assertFails(peer, "port", /refused.*firewall/, "closed");
    await assertFails(peer, "login", /accepted no key/, "stranger");
    await assertFails(peer, "login", /identity_file .* is missing/, "keyless");
    await assertFails(peer, "shell", /No shell for you/, "locked");

    const hasty = await reach(
      t,
      sshd,
      { box: sshd.machine({ port: mute.address().port }) },
      { ssh: { connect_timeout_seconds: 1 } },
    );
    await assertFails(hasty.peer, "port", /within 1 s/);
  });
});

describe("host keys", { skip: noSshd, concurrency: 3 }, () => {
  /** A server that logs each attempt to log in, and a client with a key and a password for it. */
  async function watched(t) {
    const server = await sshd.another("LogLevel=DEBUG1");
    const reached = await reach(t, sshd, { box: sshd.machine({ port: server.port, password_secret: "login" }) });
    await setSecret(reached.home, "login", sshd.password);
    // None of this may weaken the check.
    reached.home.write(".ssh/config", "StrictHostKeyChecking no\nNoHostAuthenticationForLocalhost yes\n");
    return {
      ...reached,
      name: `[127.0.0.1]:${server.port}`,
      sawLogin: () => server.log().includes("userauth-request"),
    };
  }

  test("an unknown key needs a person, who sees its fingerprint", async (t) => {
    const { home, peer, sawLogin } = await watched(t);
    home.write(".ssh/known_hosts", "");
    const fingerprint = await fingerprintOf(home, `${sshd.serverDir}/host_ed25519.pub`);
    assert.ok((await peer.failure("run_command", { command: "true", machine: "box" })).includes(fingerprint));
    assert.equal((await assertFails(peer, "host_key", /trust_host_key/)).fingerprint, fingerprint);

    const wrong = ["trust_host_key", { machine: "box", fingerprint: await fingerprintOf(home, sshd.key()) }];
    await askAndApprove(home, peer, wrong);
    assert.match(await peer.failure(...wrong), /was not recorded/);
    assert.equal(sawLogin(), false);

    const right = ["trust_host_key", { machine: "box", fingerprint }];
    const request = awaitingApproval(await peer.call(...right));
    assert.ok(request.command.includes(fingerprint));
    await home.output(["approve", request.approval_id]);
    assert.equal((await peer.json(...right)).ok, true);
    await assertWorks(peer, "libssh2");
    await until(sawLogin);
  });

  test("a changed key is refused before any credential is sent, and no tool replaces it", async (t) => {
    const { home, peer, name, sawLogin } = await watched(t);
    home.write(".ssh/known_hosts", `${name} ${readFileSync(`${sshd.key()}.pub`)}`);
    assert.equal((await assertFails(peer, "host_key", /has changed.*ssh-keygen -f .* -R/)).fingerprint, undefined);
    assert.match(await peer.failure("run_command", { command: "true", machine: "box" }), /has changed/);
    const fingerprint = await fingerprintOf(home, `${sshd.serverDir}/host_ed25519.pub`);
    await askAndApprove(home, peer, ["trust_host_key", { machine: "box", fingerprint }]);
    assert.match(await peer.failure("trust_host_key", { machine: "box", fingerprint }), /has changed/);
    assert.equal(sawLogin(), false);
  });

  test("a revoked key is refused, although it is known too", async (t) => {
    const { home, peer, sawLogin } = await watched(t);
    appendFileSync(home.path(".ssh/known_hosts"), sshd.knownAs("@revoked *"));
    await assertFails(peer, "host_key", /revoked/);
    assert.equal(sawLogin(), false);
  });

  test("hashed names, CRLF, and a host known by one type of key only all work", async (t) => {
    const { home, peer } = await reach(t, sshd, { box: sshd.machine() });
    for (const [type, route] of Object.entries({ ecdsa: "libssh2", "ssh-rsa": "openssh" })) {
      const line = sshd
        .knownAs()
        .split("\n")
        .find((known) => known.includes(` ${type}`));
      await keygen(home, "-H", "-f", home.write(".ssh/known_hosts", `${line}\n`));
      home.write(".ssh/known_hosts", readFileSync(home.path(".ssh/known_hosts"), "utf8").replaceAll("\n", "\r\n"));
      await assertWorks(peer, route);
    }
  });
});
