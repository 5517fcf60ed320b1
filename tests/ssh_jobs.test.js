// Background jobs on a machine, and commands on a group of them.
import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { mkdirSync, readFileSync, readdirSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { after, describe, test } from "node:test";
import { asOwner, faultyNetwork, reach, setSecret, uniqueSleep } from "./support/machines.js";
import { audit, awaitingApproval, stateFilesHolding } from "./support/owner.js";
import { freePort } from "./support/ports.js";
import { noSshd, startSshd } from "./support/sshd.js";
import { until } from "./support/wait.js";

const sshd = await startSshd();
after(() => sshd?.stop());

const entryOf = async (peer, id) => (await peer.json("list")).processes.find(({ name }) => name === id);
const ended = (peer, id) => until(async () => (await entryOf(peer, id)).exit_code !== undefined && entryOf(peer, id));
const linesOf = ({ logs }) => logs.split("\n").filter((line) => line && !/^(==> |\[toolhost: )/.test(line));

/** A call's time is 50 s, so this waits while the other tests run. */
async function outlastCalls() {
  const network = await faultyNetwork({ after }, sshd.port);
  const machines = { far: sshd.machine({ port: network.port, roots: ["~"] }), a: sshd.machine(), b: sshd.machine() };
  const { home, peer } = await reach({ after }, sshd, machines, { config: { roots: ["~/files"] } });
  const bytes = randomBytes(30_000_000);
  const paths = { machine: "far", local_path: home.write("files/big", bytes), remote_path: "~/big" };
  const sleep = uniqueSleep(sshd);
  await peer.run("true");
  network.slow = true;
  const [upload, group] = await Promise.all([
    peer.json("upload_file", paths),
    peer.run(sleep.command, { machine: "a, b", batch_size: 1 }),
  ]);
  network.slow = false;
  return { peer, bytes, sleep, upload, group };
}
const outlasting = sshd && outlastCalls();

/** Keep-alives go unanswered for 45 s, so this too waits meanwhile. It gives what the command's caller is told. */
async function fallSilent(sshConfig) {
  const network = await faultyNetwork({ after }, sshd.port);
  const { home } = await reach({ after }, sshd, { box: sshd.machine({ port: network.port }) });
  home.write(".ssh/config", sshConfig);
  const sleep = uniqueSleep(sshd);
  const call = home.run(["call", "run_command", "machine=box", `command=${sleep.command}`]);
  await sleep.reaches(1);
  network.freeze();
  const { stderr } = await call;
  network.cut();
  await sleep.reaches(0);
  return stderr;
}
const silences = sshd && Promise.all(["", "AddressFamily inet\n"].map(fallSilent));
for (const waiting of [outlasting, silences]) waiting?.catch(() => {}); // The last tests report it.

for (const route of ["libssh2", "openssh"]) {
  describe(`jobs through ${route}`, { skip: noSshd, concurrency: 3 }, () => {
    async function box(t, ssh = {}, ...options) {
      const temporary = `${sshd.home}/tmp-${randomBytes(8).toString("hex")}`;
      await sshd.inside(`mkdir -m 777 ${temporary}`);
      const network = await faultyNetwork(t, (await sshd.another(`SetEnv=TMPDIR=${temporary}`, ...options)).port);
      const machine = sshd.machine({ port: network.port, sudo_password_secret: "sudo" });
      const { home, peer } = await reach(t, sshd, { box: machine }, { ssh });
      if (route === "openssh") home.write(".ssh/config", "AddressFamily inet\n");
      const start = (command, args) =>
        peer.json("run", { command, machine: "box", name: "job", wait_for: "log:up", ...args });
      return { home, peer, network, start, leftNothing: () => until(() => readdirSync(temporary).length === 0) };
    }

    test("a job takes input, survives a dropped connection, and loses no line", async (t) => {
      const { peer, network, start, leftNothing } = await box(t);
      const script = 'echo up in $PWD $A; read -r x; echo "got $x"; for i in $(seq 40); do echo $i; sleep 0.02; done';
      const started = await start(`${script}; echo last >&2; cat; exit 7`, { cwd: "/usr", env: { A: "1" } });
      assert.match(started.logs, /up in \/usr 1/);
      assert.equal((await entryOf(peer, "job")).machine, "box");
      await peer.json("send_input", { process_id: "job", text: "it's", wait_for: "got it's" });
      network.cut();
      await peer.json("read", { process_id: "job", cursor: "start", pattern: "^last", wait_seconds: 45 });
      await peer.json("send_input", { process_id: "job", text: "more", keys: ["ctrl-d"] });
      assert.equal((await ended(peer, "job")).exit_code, 7);
      const counted = Array.from({ length: 40 }, (_, i) => String(i + 1));
      const all = await peer.json("read", { process_id: "job", cursor: "start", stream: "stdout" });
      assert.deepEqual(linesOf(all), ["up in /usr 1", "got it's", ...counted, "more"]);
      await leftNothing();
    });

    test("input that is in transit when the connection fails arrives exactly once", async (t) => {
      const { peer, network, start, leftNothing } = await box(t);
      await start("echo up; cat");
      await peer.json("send_input", { process_id: "job", text: "first", wait_for: "first" });
      network.freeze();
      await peer.json("send_input", { process_id: "job", text: "second", keys: ["ctrl-d"] });
      // The server is not told, so the previous feeder is still running when toolhost reconnects.
      assert.equal((await ended(peer, "job")).exit_code, 0);
      assert.deepEqual(linesOf(await peer.json("read", { process_id: "job" })), ["up", "first", "second"]);
      await leftNothing();
    });

    for (const sessions of [1, 2]) {
      test(`a job works where a connection may have ${sessions} session(s)`, async (t) => {
        const { peer, network, start, leftNothing } = await box(t, {}, `MaxSessions=${sessions}`);
        await start('echo up; while read -r x; do echo "got $x"; done; exit 7');
        await peer.json("send_input", { process_id: "job", text: "it", wait_for: "got it", wait_seconds: 45 });
        network.cut();
        await peer.json("send_input", { process_id: "job", keys: ["ctrl-d"] });
        assert.equal((await ended(peer, "job")).exit_code, 7);
        assert.deepEqual(linesOf(await peer.json("read", { process_id: "job" })), ["up", "got it"]);
        await leftNothing();
      });
    }

    test("kill, restart and the client's end reach the whole tree", async (t) => {
      const { peer, start, leftNothing } = await box(t);
      const sleep = uniqueSleep(sshd);
      await start(`setsid ${sleep.command} & (trap '' TERM; ${sleep.command}) & echo up; wait`);
      await sleep.reaches(2);
      await peer.json("kill", { process_id: "job" });
      await sleep.reaches(0);
      await leftNothing();
      await peer.json("restart", { process_id: "job" });
      await sleep.reaches(2);
      peer.server.child.kill("SIGKILL");
      await sleep.reaches(0);
      await leftNothing();
    });

    test("out of reach, a job ends when its lease lapses, and a kept one goes on", async (t) => {
      const { home, peer, network, start, leftNothing } = await box(t, { lease_seconds: 12 });
      const [leased, kept] = [uniqueSleep(sshd), uniqueSleep(sshd)];
      await start(`echo up; ${kept.command}`, { name: "kept", keep: true });
      await start(`echo up; ${leased.command}`);
      await leased.reaches(1);
      network.down = true;
      network.cut();
      await leased.reaches(0);
      network.down = false;
      await ended(peer, "job");
      assert.match((await peer.json("read", { process_id: "job" })).logs, /lease lapsed/);
      await peer.server.stop();
      assert.equal(await kept.count(), 1);
      await asOwner(home, "kill", { process_id: "kept" });
      await kept.reaches(0);
      await leftNothing();
    });

    if (route === "openssh") return;

    test("kill says Stopped only when the machine has confirmed it", async (t) => {
      const { peer, network, start, leftNothing } = await box(t, { lease_seconds: 12 });
      for (const name of ["near", "one", "other"]) await start("echo up; exec sleep 600", { name });
      assert.equal((await peer.json("kill", { process_id: "near" })).message, "Stopped process 'near'");
      network.down = true;
      network.cut();
      const reply = await peer.json("kill", { process_id: "one" });
      assert.match(reply.message, /^Asked process 'one' to stop\. box did not confirm/);
      assert.equal(reply.exit_code, undefined);
      const all = await peer.json("kill_all");
      assert.equal(all.stopped_count, 0);
      assert.match(all.note, /'other'.*did not confirm/);
      await leftNothing();
    });

    test("a job has a terminal, another user, and a port to wait for", async (t) => {
      const { home, peer, start } = await box(t);
      await setSecret(home, "sudo", sshd.password);
      await start("echo up; exec sh", { pty: true, user: "nobody", cwd: "/" });
      const type = (args) => peer.json("send_input", { process_id: "job", ...args });
      assert.match((await type({ text: "id -un; stty size", wait_for: "^\\d+ \\d+" })).logs, /nobody\n40 120/);
      assert.deepEqual(stateFilesHolding(home, sshd.password), []);
      await type({ text: "exit 5" });
      assert.equal((await ended(peer, "job")).exit_code, 5);

      const port = await freePort();
      const listen = `socket.create_server(("127.0.0.1", ${port}))`;
      const server = `sleep 0.5; /usr/bin/python3 -c 'import socket, time; s = ${listen}; time.sleep(600)'`;
      assert.equal((await start(server, { wait_for: `port:${port}` })).ready, true);
      await type({ keys: ["ctrl-c"] });
      await ended(peer, "job");
      assert.match((await peer.json("read", { process_id: "job" })).logs, /KeyboardInterrupt/);

      const early = { command: "echo bad >&2; exit 4", machine: "box", wait_for: "log:never" };
      assert.match(await peer.failure("run", early), /failed to start.*bad.*"exit_code":4/);
    });
  });
}

describe("a group", { skip: noSshd, concurrency: 3 }, () => {
  /** Machines m0, m1 and so on. A command tells them apart by $WHO. */
  async function fleet(t, count, { more = {}, ...options } = {}) {
    const servers = await Promise.all(Array.from({ length: count }, (_, i) => sshd.another(`SetEnv=WHO=m${i}`)));
    const machines = servers.map(({ port }, i) => [`m${i}`, sshd.machine({ port, group: "web" })]);
    return reach(t, sshd, { ...Object.fromEntries(machines), ...more }, options);
  }

  test("one approval names every machine, and equal results are folded", async (t) => {
    const { home, peer } = await fleet(t, 3, { config: { policy: {} } });
    const call = ["run_command", { command: "[ $WHO != m1 ] || { echo no >&2; exit 4; }; echo same", machine: "WEB" }];
    assert.match(await peer.failure("run", call[1]), /is a group/, "nobody is asked about a call that cannot run");
    const first = awaitingApproval(await peer.call(...call));
    await home.output(["approve", first.approval_id]);
    const reply = await peer.json(...call);
    assert.deepEqual(reply.results, [
      { machines: ["m1"], exit_code: 4, stdout: "", stderr: "no\n" },
      { machines: ["m0", "m2"], exit_code: 0, stdout: "same\n", stderr: "" },
    ]);
    assert.equal(reply.exit_code, 4);
    const { parts, ...whole } = (await audit(home)).at(-1);
    assert.deepEqual([whole.outcome, whole.exit_code], ["failed", 4]);
    assert.match(whole.target, /^m0 \(.*\), m1 \(.*\), m2 \(.*\)$/);
    assert.deepEqual(parts.map(({ target, exit_code }) => `${target} ${exit_code}`).sort(), ["m0 0", "m1 4", "m2 0"]);

    // An approval does not cover a machine that has joined since.
    await home.output(["approve", awaitingApproval(await peer.call(...call)).approval_id]);
    await asOwner(home, "create_machine", sshd.machine({ name: "late", group: "web" }));
    awaitingApproval(await peer.call(...call));
  });

  test("a stored machine and a declared one of the same name each run it once", async (t) => {
    const { home, peer } = await fleet(t, 2);
    const config = readFileSync(home.configFile, "utf8");
    const { port } = await sshd.another("SetEnv=WHO=stored");
    await asOwner(home, "create_machine", sshd.machine({ name: "twin", group: "web", port }));
    writeFileSync(home.configFile, config.replaceAll("machines.m0", "machines.twin"));
    await until(async () => !(await peer.text("list_machines")).includes('"m0"'));
    const { results } = await peer.run("echo $WHO", { machine: "web" });
    assert.deepEqual(results.map(({ stdout }) => stdout).sort(), ["m0\n", "m1\n", "stored\n"]);
  });

  test("machines run side by side, and a dead one delays no other", async (t) => {
    const waiting = [];
    const mute = createServer((socket) => waiting.push(socket.on("error", () => {}))).listen(0, "127.0.0.1");
    await once(mute, "listening");
    const dead = sshd.machine({ port: mute.address().port, group: "web" });
    const { peer } = await fleet(t, 3, { more: { dead } });
    const folder = `${sshd.home}/met`;
    mkdirSync(folder);
    await sshd.inside(`chmod 777 ${folder}`);
    const meet = "touch $WHO; until [ -e m0 -a -e m1 -a -e m2 ]; do sleep 0.05; done; touch done-$WHO";
    const reply = peer.run(meet, { machine: "web", cwd: folder });
    await until(() => readdirSync(folder).length === 6 && waiting.length > 0);
    mute.close();
    waiting.forEach((socket) => socket.destroy());
    const { results, exit_code: code } = await reply;
    assert.deepEqual([code, ...results.map(({ machines }) => machines)], [255, ["dead"], ["m0", "m1", "m2"]]);
    assert.match(results[0].error, /Cannot connect/);
  });

  test("batches roll through in order and stop at the first failure", async (t) => {
    const { peer } = await fleet(t, 5);
    const command = `echo $WHO >> ${sshd.home}/rolled; [ $WHO != m2 ]`;
    const reply = await peer.run(command, { machine: "web", batch_size: 2 });
    assert.deepEqual(reply.not_started, ["m4"]);
    const ran = readFileSync(`${sshd.home}/rolled`, "utf8").trim().split("\n");
    assert.deepEqual(
      [ran.slice(0, 2).sort(), ran.slice(2).sort()],
      [
        ["m0", "m1"],
        ["m2", "m3"],
      ],
    );
    const rest = await peer.run(command, { machine: "m4, m0" });
    assert.deepEqual([rest.exit_code, rest.results[0].machines], [0, ["m0", "m4"]]);
  });

  test("long outputs share the reply, and the rest can be read", async (t) => {
    const { peer } = await fleet(t, 3);
    const reply = await peer.run('seq -f "$WHO-%g" 2000', { machine: "web" });
    assert.deepEqual([reply.truncated, reply.results.length], [true, 3]);
    const rest = await peer.json("read", { process_id: reply.process_id, pattern: "-1500$" });
    assert.deepEqual(linesOf(rest), ["m0-1500", "m1-1500", "m2-1500"]);
  });
});

test("a transfer and a group's command that outlast their calls go on as jobs", { skip: noSshd }, async () => {
  const { peer, bytes, sleep, upload, group } = await outlasting;
  assert.ok(upload.bytes < bytes.length);
  assert.equal((await ended(peer, upload.process_id)).exit_code, 0);
  assert.ok(bytes.equals(readFileSync(`${sshd.home}/big`)));

  assert.deepEqual([group.exit_code, group.not_started, await sleep.count()], [undefined, ["b"], 1]);
  await peer.json("kill", { process_id: group.results[0].process_id });
  await sleep.reaches(0);
});

test("keep-alives find a link that falls silent under a command, on both routes", { skip: noSshd }, async () => {
  for (const told of await silences) assert.match(told, /connection was lost.*outcome is unknown/);
});
