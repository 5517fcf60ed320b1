// Commands on a real sshd, by both routes: libssh2, and the system's OpenSSH.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { after, describe, test } from "node:test";
import { faultyNetwork, reach, setSecret, uniqueSleep } from "./support/machines.js";
import { audit, stateFilesHolding } from "./support/owner.js";
import { textOf } from "./support/peer.js";
import { noSshd, startSshd } from "./support/sshd.js";
import { until } from "./support/wait.js";

const sshd = await startSshd();
after(() => sshd?.stop());

for (const route of ["libssh2", "openssh"]) {
  describe(`through ${route}`, { skip: noSshd, concurrency: 3 }, () => {
    async function box(t, changes = {}) {
      const reached = await reach(t, sshd, { box: sshd.machine(changes) });
      // Only OpenSSH knows this option.
      if (route === "openssh") reached.home.write(".ssh/config", "AddressFamily inet\n");
      return reached;
    }

    test("a command has its folder, variables, input, two streams and exit code", async (t) => {
      const { peer } = await box(t);
      assert.equal((await peer.json("test_machine", { machine: "BOX" })).route, route);
      const { duration_ms: duration, ...reply } = await peer.run('pwd; echo "$A" >&2; cat; exit 3', {
        cwd: "/usr",
        env: { A: "it's $HOME" },
        stdin: "typed\n",
      });
      assert.deepEqual(reply, { exit_code: 3, stdout: "/usr\ntyped\n", stderr: "it's $HOME\n", truncated: false });
      assert.ok(duration >= 0);
      assert.equal((await peer.run("pwd; cat", { cwd: "~/.ssh" })).stdout, `${sshd.home}/.ssh\n`);
      assert.equal((await peer.run("exit 255")).exit_code, 255);
      assert.equal((await peer.run("no-such-program")).note, undefined);

      const killed = await peer.run("kill -USR1 $$");
      assert.deepEqual([killed.exit_code, killed.signal, killed.stderr], [138, "SIGUSR1", ""]);
      assert.equal((await peer.run("exit 138")).signal, undefined);
      assert.match((await peer.run("kill -ALRM 0")).signal, /ALRM/);
      assert.match((await peer.run("kill -PROF $$")).stderr, /A signal ended it/);

      const refusal = (args) => peer.failure("run_command", { command: "true", machine: "box", ...args });
      assert.match(await refusal({ cwd: "/no/such" }), /Cannot run in "\/no\/such"/);
      assert.match(await refusal({ env: { "A;B": "1" } }), /letters, digits/);
      assert.match(await refusal({ command: "a\0b" }), /NUL/);
      assert.match(await refusal({ machine: "bix" }), /Did you mean "box"/);
    });

    test("odd commands end as they do here", async (t) => {
      const { peer } = await box(t);
      const odd = [
        "echo a; (",
        "echo a\n)",
        "; echo a",
        "# echo a",
        "cat <<E\n$0\nE",
        "echo $# $?",
        "nothing",
        "echo a\\",
      ];
      for (const command of [...odd, "sh -c 'kill -KILL $$'", `echo ${"x".repeat(40_000)} | wc -c`]) {
        const outcome = ({ exit_code: code, stdout, stderr }) => [command, code, stdout, stderr];
        assert.deepEqual(outcome(await peer.run(command)), outcome(await peer.json("run_command", { command })));
      }
    });

    test("variables that matter to bash itself work as they do here", async (t) => {
      const { peer } = await box(t);
      const command = "[[ -n $BASH ]] && /usr/bin/printenv UID PATH | /usr/bin/grep -x -e 4242 -e /nowhere";
      for (const env of [{ UID: "4242" }, { UID: "4242", PATH: "/nowhere" }]) {
        const { stdout, stderr } = await peer.run(command, { env, cwd: "/" });
        assert.deepEqual([stdout, stderr], [Object.values(env).join("\n") + "\n", ""]);
      }
    });

    test("much input and output pass, and what does not fit can be read", async (t) => {
      const { peer } = await box(t);
      const stdin = "0123456789\n".repeat(300_000);
      assert.equal((await peer.run("wc -c", { stdin })).stdout, `${stdin.length}\n`);
      assert.equal((await peer.run("echo deaf", { stdin })).stdout, "deaf\n");
      const reply = await peer.run("seq 900000; seq 900000 >&2");
      assert.equal(reply.truncated, true);
      for (const text of [reply.stdout, reply.stderr]) assert.match(text, /^1\n2\n[^]*\n900000\n$/);
      const { logs } = await peer.json("read", { process_id: reply.process_id, pattern: "^456789$", stream: "stdout" });
      assert.match(logs, /^456789$/m);
    });

    test("a time-out ends the whole tree, also what ignores TERM or has left the session", async (t) => {
      const { peer } = await box(t);
      const sleep = uniqueSleep(sshd);
      const script = `trap '' TERM; setsid ${sleep.command} >/dev/null 2>&1 & ${sleep.command} & echo up; wait`;
      const reply = await peer.run(script, { timeout_seconds: 2 });
      assert.deepEqual([reply.timed_out, reply.stdout], [true, "up\n"]);
      assert.equal(await sleep.count(), 0);
      const early = await peer.run(sleep.command, { timeout_seconds: 0.05 });
      assert.deepEqual([early.timed_out, early.signal], [true, "SIGTERM"]);
      await sleep.reaches(0);
    });

    test("what a command leaves running goes on as a job", async (t) => {
      const { peer } = await box(t);
      const sleep = uniqueSleep(sshd);
      const reply = await peer.run(`${sleep.command} & echo started; exit 3`);
      assert.deepEqual([reply.exit_code, reply.stdout, await sleep.count()], [3, "started\n", 1]);
      await peer.json("kill", { process_id: reply.process_id });
      await sleep.reaches(0);
    });

    test("cancelling ends the command", async (t) => {
      const { peer } = await box(t);
      const sleep = uniqueSleep(sshd);
      const call = { name: "run_command", arguments: { command: `${sleep.command} & wait`, machine: "box" } };
      const id = peer.send("tools/call", call);
      await sleep.reaches(1);
      await peer.cancel(id);
      await sleep.reaches(0);
    });

    test("sudo gets the password, and nothing else does", async (t) => {
      const { home, peer } = await box(t, { sudo_password_secret: "sudo" });
      const refusal = () => peer.failure("run_command", { command: "id", machine: "box", user: "root" });
      assert.match(await refusal(), /Cannot become "root".*password is required/);
      await setSecret(home, "sudo", sshd.password);

      // Through a file, since toolhost would mask it.
      const script = 'id -un; pwd; echo "$A"; cat; ps axeww; env';
      const { stdout } = await peer.run(`{ ${script}; } > ${sshd.home}/${route}; head -4 ${sshd.home}/${route}`, {
        user: "root",
        cwd: "/usr",
        env: { A: "1" },
        stdin: "typed\n",
      });
      assert.equal(stdout, "root\n/usr\n1\ntyped\n");
      const seen = readFileSync(`${sshd.home}/${route}`, "utf8");
      assert.match(seen, /sudo -S/);
      assert.ok(!seen.replaceAll(/SSHD_PASSWORD=\w+/g, "the rig's own").includes(sshd.password));

      const sleep = uniqueSleep(sshd);
      const late = await peer.run(`${sleep.command} & wait`, { user: "nobody", timeout_seconds: 0.5 });
      assert.equal(late.timed_out, true);
      await sleep.reaches(0);
      assert.deepEqual(stateFilesHolding(home, sshd.password), []);
      assert.ok(!peer.server.stderr.includes(sshd.password));
      assert.match((await audit(home)).at(-1).target, /^box \(toolhost-test@127.0.0.1:\d+\)$/);

      await setSecret(home, "sudo", "not the password");
      assert.match(await refusal(), /sudo refused the password/);
    });

    test("a password that sudo does not ask for stays out of the input", async (t) => {
      const { home, peer } = await box(t, { sudo_password_secret: "sudo" });
      await sshd.inside(`echo '${sshd.user} ALL=(daemon) NOPASSWD: ALL' > /etc/sudoers.d/zz-${route}`);
      assert.equal((await peer.run("id -un", { user: "daemon" })).stdout, "daemon\n");
      await setSecret(home, "sudo", sshd.password);
      assert.equal((await peer.run("wc -c", { user: "daemon", stdin: "abc" })).stdout, "3\n");
    });

    test("a command that becomes another user is not taken for ended", async (t) => {
      const { peer } = await box(t);
      // With these settings sudo leaves no process of its own, as doas does.
      await sshd.inside(`cd /etc/sudoers.d; echo 'Defaults>games !pam_session, !pam_setcred, !use_pty
        ${sshd.user} ALL=(games) NOPASSWD: ALL' > .${route}; mv .${route} zz-games`);
      const reply = await peer.run("exec sudo -u games sh -c 'sleep 1.5; exit 3'");
      assert.deepEqual([reply.exit_code, reply.process_id], [3, undefined]);
    });

    test("a session that the server closes as idle is no success", async (t) => {
      const { peer } = await box(t, { port: (await sshd.another("ChannelTimeout=session:command=12")).port });
      const sleep = uniqueSleep(sshd);
      const problem = await peer.failure("run_command", { command: sleep.command, machine: "box" });
      assert.match(problem, /outcome is unknown.*ChannelTimeout/);
      await sleep.reaches(0);
    });

    test("a connection is kept, and a dead one is replaced unseen", async (t) => {
      const network = await faultyNetwork(t, sshd.port);
      const { peer } = await box(t, { port: network.port });
      for (const [fault, connections] of [
        [null, 1],
        [null, 1],
        [network.cut, 2],
        [network.freeze, 3],
      ]) {
        fault?.();
        assert.equal((await peer.run("echo ok")).stdout, "ok\n");
        assert.equal(network.connections, connections);
      }
    });

    test("an idle connection gets keep-alives, and is used again after them", async (t) => {
      const network = await faultyNetwork(t, sshd.port);
      const { peer } = await box(t, { port: network.port });
      await peer.run("true");
      const idleFrom = Date.now() + 5000;
      await until(() => network.lastSentAt > idleFrom);
      assert.deepEqual([(await peer.run("echo ok")).stdout, network.connections], ["ok\n", 1]);
    });

    test("when the server is killed mid-command, the outcome is unknown and nothing is repeated", async (t) => {
      const { peer } = await box(t);
      const file = `${sshd.home}/runs-${route}`;
      const sleep = uniqueSleep(sshd);
      const command = `echo ran >> ${file}; echo begun; ${sleep.command}`;
      const reply = peer.call("run_command", { command, machine: "box" });
      await sleep.reaches(1);
      await sshd.inside(`pid=$(pgrep -fx '${sleep.command}')
        until ps -o comm= -p $pid | grep -q ^sshd; do pid=$(ps -o ppid= -p $pid); done; kill -KILL $pid`);
      const result = await reply;
      assert.equal(result.isError, true);
      assert.match(textOf(result), /outcome is unknown/);
      assert.equal((await peer.run(`cat ${file}`)).stdout, "ran\n");
    });

    test("many calls at once stay within the server's limit on sessions", async (t) => {
      const { port } = await sshd.another("MaxSessions=1");
      const { peer } = await box(t, { port });
      const echo = async (i) => assert.equal((await peer.run(`echo ${i}`)).stdout, `${i}\n`);
      await Promise.all(Array.from({ length: 20 }, (_, i) => echo(i)));
      for (let i = 0; i < 50; i++) await echo(i);
      const sleep = uniqueSleep(sshd);
      assert.equal((await peer.run(sleep.command, { timeout_seconds: 0.1 })).timed_out, true);
      await sleep.reaches(0);
    });

    test("a command goes on while the config is reloaded", async (t) => {
      const { home, peer } = await box(t);
      const sleep = uniqueSleep(sshd);
      const reply = peer.run(`${sleep.command}; echo done`);
      await sleep.reaches(1);
      home.write(home.configFile, `${readFileSync(home.configFile)}\n[plugins.ssh.machines.new]\nhost = "a.invalid"\n`);
      await until(async () => (await peer.json("list_machines")).machines.length === 2);
      await sshd.inside(`kill $(pgrep -fx '${sleep.command}')`);
      assert.equal((await reply).stdout, "done\n");
    });
  });
}
