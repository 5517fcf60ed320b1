// Background jobs through the real program: what a user does with them, and what outlives what.
import assert from "node:assert/strict";
import { existsSync, mkdirSync, readFileSync } from "node:fs";
import { test } from "node:test";
import { officialClient } from "./support/clients.js";
import { Home, toolhost } from "./support/home.js";
import { askAndApprove, awaitingApproval } from "./support/owner.js";
import { connect, StdioPeer, textOf } from "./support/peer.js";
import { isRunning } from "./support/program.js";
import { until } from "./support/wait.js";

const unattended = { policy: { approval: "never" } };
const json = async (peer, tool, args) => JSON.parse(await peer.text(tool, args));
const asOwner = async (home, tool, args = {}) => home.callTool(tool, args);

/** A home whose kept jobs end with the test. */
function homeForJobs(t, config = unattended) {
  const home = new Home(config);
  t.after(async () => {
    for (const { name } of (await asOwner(home, "list")).processes) await asOwner(home, "kill", { process_id: name });
    await home.remove();
  });
  return home;
}

/** Notes the pids of its supervisor, itself, and two children that have left its session. */
const family =
  "setsid sleep 600 & a=$!; b=$(setsid sleep 600 >/dev/null & echo $!); echo $PPID $$ $a $b > pids; echo up; wait";

async function familyIn(home) {
  const line = await until(() => existsSync(home.path("pids")) && readFileSync(home.path("pids"), "utf8"));
  const pids = line.trim().split(" ");
  assert.equal(pids.filter(isRunning).length, 4);
  return pids;
}

const ended = (pids) => until(() => !pids.some(isRunning));

test("a user runs a dev server and a REPL from the official client, and nothing is left behind", async (t) => {
  const home = homeForJobs(t);
  home.write(
    "app/server.js",
    `const server = require("http").createServer((request, response) => {
       console.log("\\x1b[32mGET\\x1b[0m " + request.url);
       response.end("hello");
     }).listen(Number(process.env.PORT), "127.0.0.1", () => console.log("port " + server.address().port));`,
  );
  const client = await officialClient(home);
  await client.listTools(); // From here on, the client checks results against their schemas.
  const attempt = (name, args) => client.callTool({ name, arguments: args });
  const call = async (name, args) => {
    const result = await attempt(name, args);
    assert.ok(!result.isError, textOf(result));
    return result.structuredContent;
  };
  const server = { command: `"${process.execPath}" server.js`, cwd: "app" };

  await call("run", { ...server, name: "probe", env: { PORT: "0" }, wait_for: "log:^port" });
  const [port] = (await call("list")).processes[0].ports;
  await call("kill", { process_id: "probe" });

  const onPort = { ...server, env: { PORT: String(port) }, wait_for: `port:${port}` };
  const web = await call("run", { ...onPort, name: "web" });
  assert.equal(web.ready, true);
  const get = async (path) =>
    (await fetch(`http://127.0.0.1:${port}${path}`, { headers: { connection: "close" } })).text();
  const news = (cursor, pattern) => call("read", { process_id: "web", cursor, pattern, wait_seconds: 40 });
  await get("/one");
  const { cursor } = await news(web.cursor, "GET");
  await get("/two");
  assert.equal((await news(cursor)).logs, "==> web stdout <==\nGET /two\n");

  assert.match(textOf(await attempt("run", onPort)), /'web' already exists/);
  const copy = await attempt("run", { ...onPort, name: "copy" });
  assert.equal(copy.isError, true);
  assert.match(JSON.parse(textOf(copy)).error, /^Process 'copy' failed to start\. Logs:\n.*address already in use/s);

  const again = await call("restart", { process_id: "web" });
  assert.equal(again.ready, true);
  assert.equal(isRunning(web.pid), false);
  assert.equal(await get("/three"), "hello");

  const python = await call("run", { command: "python3 -q", pty: true, wait_for: ">>> $" });
  const type = (input) => call("send_input", { process_id: "python3", wait_for: ">>> $", ...input });
  assert.match((await type({ text: "6 * 7" })).logs, /\n42\n>>> $/);
  await type({ text: "import time; print('asleep'); time.sleep(600)", wait_for: "^asleep" });
  assert.match((await type({ keys: ["ctrl-c"] })).logs, /KeyboardInterrupt/);

  await client.close();
  await ended([again.pid, python.pid]);
});

for (const [how, end] of Object.entries({
  "closes its input": (server) => server.stdin.end(),
  "is terminated": (server) => server.child.kill("SIGTERM"),
  "is killed": (server) => server.child.kill("SIGKILL"),
})) {
  test(`a job's whole tree ends when its stdio server ${how}`, async (t) => {
    const home = homeForJobs(t);
    const peer = await connect(home);
    await peer.text("run", { command: family, wait_for: "up" });
    const pids = await familyIn(home);
    end(peer.server);
    await ended(pids);
  });
}

test("what a finished command left running ends with its stdio server", async (t) => {
  const home = homeForJobs(t);
  const peer = await connect(home);
  const { stdout, exit_code } = await json(peer, "run_command", { command: "sleep 600 & echo $!" });
  assert.deepEqual([exit_code, isRunning(stdout.trim())], [0, true]);
  peer.server.child.kill("SIGKILL");
  await ended([stdout.trim()]);
});

test("cancelling a call ends its command, and the next call works", async (t) => {
  const home = homeForJobs(t);
  const peer = await connect(home);
  const id = peer.send("tools/call", { name: "run_command", arguments: { command: family } });
  const pids = await familyIn(home);
  peer.cancel(id);
  await ended(pids);
  assert.equal((await json(peer, "run_command", { command: "cat; echo next" })).stdout, "next\n");
});

for (const [transport, keep] of [
  ["stdio", true],
  ["http", false],
]) {
  test(`a ${transport} job with keep: ${keep} survives its server, with its exit code and no gap`, async (t) => {
    const home = homeForJobs(t);
    const first = await connect(home, { transport });
    const command = "seq 1 300; until [ -e go ]; do sleep 0.01; done; seq 301 600; exit 9";
    const counter = await json(first, "run", { command, name: "counter", keep, wait_for: "^300" });
    await first.text("run", { command: family, name: "family", keep, wait_for: "up" });
    const pids = await familyIn(home);
    first.server.child.kill("SIGKILL");
    await first.server.ended();
    home.write("go", "");
    await ended([counter.pid]);

    const next = await connect(home, { transport });
    await until(async () => (await json(next, "list")).processes[0].exit_code === 9);
    const { logs } = await json(next, "read", { process_id: "counter", cursor: "start" });
    assert.deepEqual(
      logs.trim().split("\n").slice(1).map(Number),
      Array.from({ length: 600 }, (_, index) => index + 1),
    );
    assert.equal(pids.filter(isRunning).length, 4);
    await next.text("kill", { process_id: "family" });
    await ended(pids);
  });
}

test("a job started on the command line goes on", async (t) => {
  const home = homeForJobs(t, {});
  await asOwner(home, "run", { command: "cat", wait_seconds: 0 });
  const answer = await asOwner(home, "send_input", { process_id: "cat", text: "still here", wait_for: "here" });
  assert.equal(answer.logs, "==> cat stdout <==\nstill here\n");
});

test("kill_all leaves another window of the same client alone", async (t) => {
  const home = homeForJobs(t);
  const [one, other] = [await connect(home), await connect(home)];
  const own = await json(one, "run", { command: "sleep 600", wait_seconds: 0 });
  const foreign = await json(other, "run", { command: "sleep 601", wait_seconds: 0 });
  assert.equal((await json(one, "kill_all")).message, "Stopped 1 process(es)");
  assert.deepEqual([own.pid, foreign.pid].map(isRunning), [false, true]);
});

test("approving a job covers its caller's input, and nobody else's", async (t) => {
  const home = homeForJobs(t, {});
  const starter = await connect(home, { transport: "http" });
  const start = ["run", { command: "cat", wait_seconds: 0 }];
  await askAndApprove(home, starter, start);
  await starter.text(...start);
  const input = ["send_input", { process_id: "cat", text: "private", wait_for: "private" }];
  assert.match(await starter.text(...input), /private/);

  const admin = await connect(home, { server: starter.server });
  awaitingApproval(await admin.call(...input));
  awaitingApproval(await admin.call("kill", { process_id: "cat" }));
  for (const grant of [
    ["--role", "viewer"],
    ["--role", "operator"],
    ["--tools", "run_command"],
  ]) {
    const peer = await connect(home, { server: starter.server, token: await home.createToken(grant[1], ...grant) });
    await peer.refusal(...input);
    assert.match(await peer.failure("read", { process_id: "cat" }), /not found/);
    assert.deepEqual((await json(peer, "list")).processes, []);
  }
  await starter.text("kill", { process_id: "cat" });
});

test("no page of a log shows part of a stored secret", async (t) => {
  const home = homeForJobs(t);
  await home.output(["secret", "set", "key"], { input: "first-half\nsecond-half" });
  const peer = await connect(home);
  const command = String.raw`printf 'fir%s\033[1m-half\nsec%s-half\nend\n' st ond`;
  await peer.text("run", { command, name: "job", wait_for: "exit" });
  let seen = (await json(peer, "read", { process_id: "job", lines: 2 })).logs;
  for (let page = { cursor: "start", truncated: true }; page.truncated; seen += page.logs) {
    page = await json(peer, "read", { process_id: "job", cursor: page.cursor, lines: 1 });
  }
  assert.match(seen, /end\n$/);
  assert.doesNotMatch(seen, /half/);

  const halfWritten = await json(peer, "run", { command: "printf 'key: fir%s' st-h; read", wait_for: "key" });
  assert.match(halfWritten.logs, /key: \[masked]$/);
});

test("a secret with mixed line ends is masked, on a terminal and line by line too", async (t) => {
  const home = homeForJobs(t);
  const key = "first-half\r\nmiddle-half\nsecond-half\r\n";
  await home.output(["secret", "set", "key"], { input: key });
  home.write("key", key);
  const peer = await connect(home);
  assert.equal((await json(peer, "run_command", { command: "cat key" })).stdout, "[masked]\n");
  const { logs } = await json(peer, "run", { command: "cat key", name: "job", pty: true, wait_for: "exit" });
  assert.equal(logs, "==> job stdout <==\n[masked]\n");
  assert.doesNotMatch(await peer.text("read", { process_id: "job", lines: 1 }), /half/);
});

test("a log over its size limit keeps its start, and each reply that crosses the gap reports it", async (t) => {
  const peer = await connect(homeForJobs(t));
  const command = "echo 'error: first'; seq -f 'compiling source file %010.0f' 1000000; echo 'error: last'";
  const { process_id, note } = await json(peer, "run_command", { command });
  const gapBytes = Number(note.match(/(\d+) bytes of the output can be neither read nor searched/)[1]);
  assert.ok(gapBytes > 16_000_000 && gapBytes < 20_000_000, note);

  const marker = `[toolhost: ${gapBytes} bytes are missing here, as the log reached its size limit]`;
  for (const cursor of [undefined, "start"]) {
    const matches = await json(peer, "read", { process_id, cursor, pattern: "error:" });
    assert.equal(matches.logs, `==> ${process_id} stdout <==\nerror: first\n${marker}\nerror: last\n`);
    assert.equal(matches.skipped_bytes, gapBytes);
    const noMatch = await json(peer, "read", { process_id, cursor, pattern: "0000300000" });
    assert.deepEqual([noMatch.logs, noMatch.skipped_bytes], ["", gapBytes]);
    assert.match(noMatch.note, /neither read nor searched.*log_mb_per_job/);
  }
  assert.equal((await json(peer, "read", { process_id, lines: 10 })).skipped_bytes, undefined);
});

test("a machine needs the ssh plugin, and the reply says so", async (t) => {
  const peer = await connect(homeForJobs(t, { ...unattended, plugins: { ssh: { enabled: false } } }));
  assert.match(await peer.failure("run_command", { command: "true", machine: "nas" }), /"nas".*ssh plugin/);
});

test("a full disk costs a job some log, and neither its exit code nor the server", async (t) => {
  const home = homeForJobs(t);
  const jobs = `${home.stateDir}/plugins/processes`;
  mkdirSync(jobs, { recursive: true, mode: 0o700 });
  const onSmallDisk = ["-Urm", "sh", "-c", 'mount -t tmpfs -o size=256k none "$0" && exec "$@"', jobs];
  if ((await home.run([...onSmallDisk, "true"], { command: "unshare" })).code !== 0) {
    return t.skip("needs a mount namespace of its own");
  }
  const peer = new StdioPeer(home.start([...onSmallDisk, toolhost, "serve"], { command: "unshare" }));
  await peer.initialize();
  await peer.text("run", { command: "read; exit 5", name: "quiet", wait_seconds: 0 });
  assert.equal(
    (await json(peer, "run", { command: "seq 9999999; exit 3", name: "loud", wait_for: "exit" })).exit_code,
    3,
  );
  assert.match((await json(peer, "read", { process_id: "loud", lines: 1 })).note, /disk was full/);
  assert.equal((await json(peer, "send_input", { process_id: "quiet", text: "", wait_seconds: 40 })).exit_code, 5);
  // Auditing a job's end deletes a file, which frees space.
  const refill = "while ls unaudited/*; do sleep 0.05; done; cat /dev/zero > filler";
  assert.match((await json(peer, "run_command", { command: refill, cwd: jobs })).stderr, /No space left/);
  assert.match((await json(peer, "run_command", { command: "seq 999999" })).stdout, /\n999999\n$/);
  assert.match(await peer.failure("run", { command: "true" }), /No space left/);
  assert.match(await peer.failure("restart", { process_id: "quiet" }), /No space left/);
  assert.equal((await json(peer, "read", { process_id: "quiet" })).exit_code, 5);
});
