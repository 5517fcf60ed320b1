// Commands and buttons that are running when their server ends, on this machine and on a real sshd.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { after, describe, test } from "node:test";
import { makeDeck } from "./support/deck.js";
import { uniqueSleep } from "./support/machines.js";
import { audit } from "./support/owner.js";
import { isRunning } from "./support/program.js";
import { noSshd, startSshd } from "./support/sshd.js";
import { until } from "./support/wait.js";

const sshd = await startSshd();
after(() => sshd?.stop());

function makeSshHome(t, route = "libssh2") {
  const home = makeDeck(t);
  home.setUp({ policy: { approval: "never" }, ssh: sshd.settings(home, { box: sshd.machine() }) });
  // Only OpenSSH knows this option.
  if (route === "openssh") home.write(".ssh/config", "AddressFamily inet\n");
  return home;
}

/** A command that prints `lineCount` lines, blocks until `unblock`, prints to both streams and exits with 7. */
function makeBlockedCommand(lineCount = 3) {
  const prefix = `${sshd.home}/${randomUUID()}`;
  const block = `touch ${prefix}.started; until [ -e ${prefix}.go ]; do sleep 0.1; done`;
  return {
    command: `seq ${lineCount}; ${block}; echo after; echo warning >&2; exit 7`,
    waitUntilStarted: () => until(() => existsSync(`${prefix}.started`)),
    unblock: () => writeFileSync(`${prefix}.go`, ""),
    async assertJobCompletes(home, client) {
      const findEndedJob = async () =>
        (await client.json("list")).processes.find((job) => job.command.includes(prefix) && job.exit_code);
      const job = await until(findEndedJob);
      assert.equal(job.exit_code, 7);
      const read = async (args) => (await client.json("read", { process_id: job.name, ...args })).logs;
      assert.match(await read({ cursor: "start", lines: 2 }), /stdout <==\n1\n2\n/);
      assert.match(await read({ lines: 2 }), new RegExp(`\\n${lineCount}\\nafter\\n==> \\S+ stderr <==\\nwarning\\n$`));
      await until(async () => (await audit(home)).some((row) => row.command?.includes(prefix) && row.exit_code === 7));
    },
  };
}

const findBrokerPid = (server) =>
  Number(execFileSync("pgrep", ["-P", String(server.child.pid), "-f", "toolhost-ssh-helper broker$"]));

async function stopServer(server, signal) {
  server.child.kill(signal);
  await server.ended();
}

describe("a server restart", { skip: noSshd, concurrency: 3 }, () => {
  // First, because a call becomes a job only after about 50 s.
  test("commands that have become jobs survive a killed HTTP server and a stdio client's exit", async (t) => {
    const home = makeSshHome(t);
    const [httpClient, stdioClient] = [await home.client({ transport: "http" }), await home.client()];
    const calls = [httpClient, stdioClient].flatMap((client) =>
      ["box", undefined].map((machine) => ({ client, machine, blocked: makeBlockedCommand() })),
    );
    await Promise.all(
      calls.map(async ({ client, machine, blocked }) => {
        const reply = await client.json("run_command", { command: blocked.command, machine });
        assert.match(reply.note, /still runs/);
      }),
    );
    await stopServer(httpClient.server, "SIGKILL");
    stdioClient.server.stdin.end();
    await stdioClient.server.ended();
    const nextClient = await home.client();
    for (const { blocked } of calls) blocked.unblock();
    for (const { blocked } of calls) await blocked.assertJobCompletes(home, nextClient);
  });

  for (const signal of ["SIGTERM", "SIGKILL"]) {
    for (const [transport, route] of [
      ["http", "libssh2"],
      ["stdio", "openssh"],
    ]) {
      test(`commands and a button in flight survive ${signal} (${transport}, ${route})`, async (t) => {
        const home = makeSshHome(t, route);
        // The second prints more than a reply holds, so it has a log before the server ends.
        const [remote, verbose, local, button] = [3, 100_000, 3, 3].map(makeBlockedCommand);
        await home.granted("Slow", button.command, { machine_ids: ["box"] });
        const client = await home.client({ transport });
        for (const [name, args] of [
          ["run_command", { command: remote.command, machine: "box" }],
          ["run_command", { command: verbose.command, machine: "box" }],
          ["run_command", { command: local.command }],
          ["execute_button", { name: "Slow" }],
        ]) {
          client.send("tools/call", { name, arguments: args });
        }
        const commands = [remote, verbose, local, button];
        for (const blocked of commands) await blocked.waitUntilStarted();
        const brokerPid = findBrokerPid(client.server);
        await stopServer(client.server, signal);

        const nextClient = await home.client({ transport });
        assert.equal(isRunning(brokerPid), true);
        for (const blocked of commands) blocked.unblock();
        for (const blocked of commands) await blocked.assertJobCompletes(home, nextClient);
        await until(() => !isRunning(brokerPid));
      });
    }
  }

  test("a remote command survives a reload of the plugin and then a restart", async (t) => {
    const home = makeSshHome(t);
    const client = await home.client({ transport: "http" });
    const blocked = makeBlockedCommand();
    client.send("tools/call", { name: "run_command", arguments: { command: blocked.command, machine: "box" } });
    await blocked.waitUntilStarted();
    home.write(home.configFile, `${readFileSync(home.configFile)}\n[plugins.ssh.machines.new]\nhost = "a.invalid"\n`);
    await until(async () => (await client.json("list_machines")).machines.length === 2);
    await stopServer(client.server, "SIGKILL");
    blocked.unblock();
    await blocked.assertJobCompletes(home, await home.client());
  });

  test("a surviving remote command keeps its timeout, and can be killed", async (t) => {
    const home = makeSshHome(t);
    const client = await home.client();
    const [limited, unlimited] = [uniqueSleep(sshd), uniqueSleep(sshd)];
    const start = (args) => client.send("tools/call", { name: "run_command", arguments: { machine: "box", ...args } });
    start({ command: unlimited.command });
    await unlimited.reaches(1);
    start({ command: limited.command, timeout_seconds: 15 });
    await limited.reaches(1);
    await stopServer(client.server, "SIGKILL");
    await limited.reaches(0);
    assert.equal(await unlimited.count(), 1);
    const { processes } = await home.owner("list");
    await home.owner("kill", { process_id: processes.find((job) => job.command === unlimited.command).name });
    await unlimited.reaches(0);
  });

  test("a killed broker gives an unknown outcome, and the next command starts another", async (t) => {
    const client = await makeSshHome(t).client();
    const sleep = uniqueSleep(sshd);
    const failure = client.failure("run_command", { command: sleep.command, machine: "box" });
    await sleep.reaches(1);
    process.kill(findBrokerPid(client.server), "SIGKILL");
    assert.match(await failure, /outcome is unknown/);
    await sleep.reaches(0);
    assert.equal((await client.json("run_command", { command: "echo ok", machine: "box" })).stdout, "ok\n");
  });
});
