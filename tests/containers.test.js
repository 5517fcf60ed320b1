// Containers, images, networks and volumes on a real Docker engine.
import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { mkdirSync, symlinkSync } from "node:fs";
import { createServer, request } from "node:http";
import { createConnection, createServer as createTcpServer } from "node:net";
import { pipeline } from "node:stream";
import { describe, test } from "node:test";
import {
  client,
  docker,
  engineClient,
  engineHome,
  enterRig,
  image,
  inspected,
  machineFor,
  registry,
  relay,
  runScript,
  service,
} from "./support/engine.js";
import { testBasics } from "./support/engine_basics.js";
import { testEveryToolRan } from "./support/engine_results.js";
import { makeHome } from "./support/home.js";
import { askAndApprove, audit, awaitingApproval } from "./support/owner.js";
import { textOf } from "./support/peer.js";
import { noSshd, startSshd } from "./support/sshd.js";
import { until } from "./support/wait.js";

const skip = enterRig("with-docker");

/** A second door to the rig's registry. `answer` may deal with a request itself. */
async function registryDoor(t, answer) {
  const server = createServer((asked, reply) => {
    if (answer(asked, reply)) return;
    const options = { method: asked.method, headers: asked.headers };
    asked.pipe(
      request(`http://${registry}${asked.url}`, options, (got) =>
        got.pipe(reply.writeHead(got.statusCode, got.headers)),
      ),
    );
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => {
    server.close();
    server.closeAllConnections();
  });
  return `127.0.0.1:${server.address().port}`;
}

async function pushNewImage(home, name) {
  home.write(`${name}/data`, randomBytes(1000));
  home.write(`${name}/Dockerfile`, `FROM ${image}\nCOPY data /\n`);
  const peer = await home.output(["call", "build_image", `context=${name}`, `tag=${registry}/${name}`]);
  assert.match(peer, /size_mb/);
  await docker("push", `${registry}/${name}`);
}

describe("on Docker", { skip, concurrency: 3 }, () => {
  testBasics();

  test("60 containers come as short pages", async (t) => {
    const peer = await engineClient(t);
    const names = Array.from({ length: 60 }, (_, at) => `crowd-${String(at).padStart(2, "0")}`);
    for (const name of names) await peer.json("create_container", { name, image, start: false, network: "none" });
    const first = await peer.json("list_containers", { filter: "crowd", state: "created" });
    const rest = await peer.json("list_containers", { filter: "crowd", cursor: first.next_cursor });
    assert.deepEqual([first.total, first.containers.length, rest.next_cursor], [60, 50, undefined]);
    assert.deepEqual(
      [...first.containers, ...rest.containers].map(({ name }) => name),
      names,
    );
    assert.ok(JSON.stringify(first).length < 8000);

    assert.match(await peer.failure("start_container", { container: "crowd-1" }), /ambiguous.*crowd-10, crowd-11/);
    assert.match(await peer.failure("start_container", { container: "crwd-59" }), /Did you mean "crowd-59"/);
    assert.match(await peer.failure("start_container", { container: "../images/x" }), /cannot name a container/);
    const { id } = first.containers[0];
    assert.match(await peer.failure("remove_container", { container: id.slice(0, 5) }), /no container/);
    assert.equal((await peer.json("remove_container", { container: id })).removed, "crowd-00");
  });

  test("a log cursor gives each line once, and tail, since and pattern narrow it", async (t) => {
    const peer = await engineClient(t);
    await runScript("talker", "seq 1 400 & seq 401 800 >&2; wait", "--network=none");
    await docker("wait", "talker");
    const read = (args) => peer.json("container_logs", { container: "talker", ...args });
    const seen = [];
    for (let page = { cursor: "start", truncated: true }; page.truncated; seen.push(...page.logs.split("\n"))) {
      page = await read({ cursor: page.cursor, tail: 70 });
    }
    assert.deepEqual(
      seen.map(Number).sort((a, b) => a - b),
      Array.from({ length: 800 }, (_, at) => at + 1),
    );
    assert.equal((await read({ pattern: "^1.$", tail: 2 })).logs, "18\n19");
    assert.equal((await read({ since: "2199-01-01" })).lines, 0);
    const last = await read({ tail: 5, since: "1h", timestamps: true });
    assert.match(last.logs, /^(\d{4}-\S+Z \d+\n?){5}$/);
    assert.equal((await read({ cursor: last.cursor })).lines, 0);
    await docker("start", "--attach", "talker");
    assert.equal((await read({ cursor: last.cursor, tail: 1000 })).lines, 800);
    for (const [key, value] of [
      ["pattern", "("],
      ["since", "lately"],
      ["cursor", "x"],
    ]) {
      assert.ok((await peer.failure("container_logs", { container: "talker", [key]: value })).startsWith(`${key}:`));
    }
  });

  test("a diagnosis names memory, loops, health and ports", async (t) => {
    const peer = await engineClient(t);
    const diagnosis = (container, holds) =>
      until(async () => {
        const found = await peer.json("diagnose_container", { container });
        return holds(found) && found;
      });
    await runScript("greedy", "sleep 1; exec tail /dev/zero", "--memory=16m", "--memory-swap=16m", "--network=none");
    await until(async () => {
      await docker("wait", "greedy");
      // The engine itself can miss the kill, and then it runs again.
      return (await inspected("greedy")).State.OOMKilled || !(await docker("start", "greedy"));
    });
    assert.match((await diagnosis("greedy", Boolean)).findings[0], /memory at its limit of 16 MB/);

    await runScript(
      "looping",
      "echo starting; echo 'ERROR: no config' >&2; exit 4",
      "--restart=always",
      "--network=none",
    );
    const loop = await diagnosis(
      "looping",
      (found) => found.restart_loop && found.exit_code === 4 && found.error_lines.length,
    );
    assert.deepEqual([...new Set(loop.error_lines)], ["ERROR: no config"]);
    await docker("rm", "-f", "looping");

    const check = ["--health-cmd=echo db is down; false", "--health-interval=200ms", "--health-retries=1"];
    await runScript("sick", "sleep 600", ...check, "-p", "127.0.0.1:18081:80");
    assert.equal((await diagnosis("sick", (found) => found.health === "unhealthy")).health_output, "db is down");
    await assert.rejects(runScript("late", "sleep 600", "-p", "18081:80"));
    assert.deepEqual((await diagnosis("late", Boolean)).port_clashes, [
      "Port 18081/tcp is taken by the container sick.",
    ]);
    assert.match(
      await peer.failure("create_container", { name: "later", image, ports: ["18081:80"] }),
      /removed again/,
    );
    assert.equal(await docker("ps", "-aq", "--filter", "name=later"), "");
    await docker("rm", "-f", "sick");
  });

  test("limits hold, stats measure, and events tell", async (t) => {
    const peer = await engineClient(t);
    await runScript("busy", "while :; do :; done", "--network=none", "--cpus=0.1");
    await peer.json("limit_container", { container: "busy", memory_mb: 32, cpus: 0.05 });
    assert.equal((await inspected("busy")).HostConfig.NanoCpus, 5e7);
    const { containers } = await peer.json("container_stats", { filter: "busy" });
    assert.ok(containers[0].cpu_percent > 0 && containers[0].cpu_percent < 30, JSON.stringify(containers));
    assert.deepEqual([containers[0].memory_limit_mb, containers[0].processes], [32, 1]);
    await docker("stop", "busy");
    assert.match(await peer.failure("container_stats", { container: "busy" }), /not running/);
    // For a container that it kills, the engine's own event sometimes has the code 0.
    await runScript("brief", "exit 7", "--network=none");
    const died = await until(async () =>
      (await peer.json("container_events", { container: "brief" })).events.find(({ action }) => action === "die"),
    );
    assert.equal(died.exit_code, 7);
    assert.ok((await peer.json("container_disk_usage")).images.on_disk_mb > 0);
  });

  test("a long exec becomes a job, and a time-out, a kill or a cancellation ends the command", async (t) => {
    const peer = await engineClient(t);
    const container = "patient";
    await runScript(container, "sleep 600", "--network=none");
    const runs = async (seconds) => (await docker("top", container)).includes(`sleep ${seconds}`);

    const command = "echo first; until [ -e /go ]; do sleep 0.1; done; exit 5";
    const job = await peer.started("exec_in_container", { container, command, wait_seconds: 0 });
    await until(async () => (await peer.started("read", { process_id: job.process_id })).logs.includes("first"));
    await docker("exec", container, "touch", "/go");
    assert.match((await peer.finished(job)).logs, /first\n\{"exit_code":5,/);

    const doomed = await peer.started("exec_in_container", { container, command: "sleep 701; :", wait_seconds: 0 });
    await until(() => runs(701));
    await peer.text("kill", { process_id: doomed.process_id });
    const id = peer.send("tools/call", {
      name: "exec_in_container",
      arguments: { container, command: "sleep 702; :" },
    });
    await until(() => runs(702));
    await peer.cancel(id);
    assert.equal(
      (await peer.json("exec_in_container", { container, command: "sleep 703; :", timeout_seconds: 2 })).timed_out,
      true,
    );
    for (const seconds of [701, 702, 703]) await until(async () => !(await runs(seconds)));

    const flood = await peer.json("exec_in_container", { container, command: "seq 1 1000000" });
    assert.ok(flood.truncated);
    assert.match(flood.stdout, /^1\n2\n.*left out.*\n1000000\n$/s);
  });

  test("a build obeys .dockerignore, and an error inside its 200 stream is an error", async (t) => {
    const peer = await engineClient(t);
    const { home } = peer;
    for (const file of ["app.js", "a/b/debug.log", "keep.log", ".git/config"]) home.write(`files/app/${file}`, "x");
    home.write("files/app/.dockerignore", "\uFEFF# notes\r\n**/*.log\r\n!keep.log\r\n/.git \r\n");
    home.write("files/app/Dockerfile", `FROM ${image}\nCOPY . /app\nARG STEP\nRUN $STEP`);
    const build = { context: home.path("files/app"), tag: "built:1" };
    await peer.json("build_image", { ...build, build_args: { STEP: "true" } });
    const files = await docker(
      "run",
      "--rm",
      "--network=none",
      "-w",
      "/app",
      "built:1",
      "sh",
      "-c",
      "find . -type f | sort",
    );
    assert.equal(files, "./.dockerignore\n./Dockerfile\n./app.js\n./keep.log");
    const failure = await peer.failure("build_image", { ...build, build_args: { STEP: "cat /absent" } });
    assert.match(failure, /The build failed.*non-zero code: 1.*can't open '\/absent'/s);
    assert.match(await peer.failure("build_image", { ...build, context: home.folder }), /outside the roots/);
  });

  test("a pull logs in from the secret store or Docker's config, and reports progress", async (t) => {
    const home = engineHome(t);
    await pushNewImage(home, "private");
    const auth = Buffer.from("me:open sesame").toString("base64");
    const door = await registryDoor(t, (asked, reply) => {
      if (asked.headers.authorization === `Basic ${auth}`) return false;
      return reply.writeHead(401, { "www-authenticate": 'Basic realm="test"' }).end();
    });
    home.env.DOCKER_CONFIG = home.path("docker");
    home.env.PATH += `:${home.path("bin")}`;
    const peer = await client(home);
    const pull = ["pull_image", { image: `${door}/private` }];
    const secret = `registry/${door.replace(":", "_")}`;
    assert.ok((await peer.failure(...pull)).includes(`toolhost secret set ${secret}`));

    home.write("docker/config.json", JSON.stringify({ auths: { [door]: { auth } } }));
    assert.ok(!(await peer.call(...pull, { progressToken: 1 })).isError);
    assert.match((await peer.notification("notifications/progress")).params.message, /^Pulling /);

    const helper = home.write(
      "bin/docker-credential-test",
      `#!/bin/sh\necho '{"Username":"me","Secret":"open sesame"}'`,
    );
    await home.output(["+x", helper], { command: "chmod" });
    home.write("docker/config.json", JSON.stringify({ credHelpers: { [door]: "test" } }));
    await peer.json(...pull);

    home.write("docker/config.json", "{}");
    await home.output(["secret", "set", secret], { input: "me:open sesame" });
    const status = async () => (await peer.json("check_image_updates", pull[1])).images[0].status;
    assert.equal(await status(), "current");
    await pushNewImage(home, "private");
    assert.equal(await status(), "newer available");
    assert.equal((await peer.json(...pull)).changed, true);
  });

  test("roles: viewers inspect, operators create, and what reaches the host is for admins", async (t) => {
    const as = (role) => engineClient(t, { stdio: { role }, tools: { listing: "all" }, policy: {} });
    const [viewer, operator, admin] = await Promise.all(["viewer", "operator", "admin"].map(as));
    const udon = [
      "list_containers",
      "container_logs",
      "deploy_app",
      "start_container",
      "create_network",
      "exec_in_container",
      "remove_container",
    ];
    for (const [peer, count] of [
      [viewer, 2],
      [operator, 5],
      [admin, 7],
    ]) {
      const names = await peer.toolNames();
      assert.deepEqual(
        udon.filter((name) => names.includes(name)),
        udon.slice(0, count),
      );
    }
    const { apps } = operator.home;
    const create = (args) => ["create_container", { image, start: false, ...args }];
    await operator.json(...create({ name: "tame", volumes: [`${apps}/tame:/data`, "tame:/more"] }));
    assert.match(await viewer.failure("inspect_container", { container: "tame", reveal: true }), /admin role/);

    const outside = operator.home.path("files");
    await docker("volume", "create", "-o", "type=none", "-o", "o=bind", "-o", `device=${outside}`, "disguised");
    mkdirSync(`${apps}/other`);
    symlinkSync(outside, `${apps}/other/link`);
    const calls = [
      create({ privileged: true }),
      create({ network: "host" }),
      create({ network: await docker("network", "inspect", "-f", "{{.Id}}", "host") }),
      create({ network: "container:tame" }),
      create({ pid: "host" }),
      create({ cap_add: ["NET_ADMIN"] }),
      create({ devices: ["/dev/null"] }),
      ...[
        outside,
        `${apps}/../files`,
        `${apps}/other/link`,
        `${apps}/tame/inner`,
        apps,
        "disguised",
        process.env.DOCKER_HOST.slice(7),
      ].map((source) => create({ volumes: [`${source}:/x`] })),
      ["create_volume", { name: "sly", options: { type: "none", o: "bind", device: outside } }],
      ["backup_volume", { volume: "disguised", file: `${outside}/all.tar` }],
      ["backup_volume", { volume: "tame", file: `${outside}/.profile` }],
      ["create_network", { name: "lan", driver: "macvlan" }],
    ];
    for (const call of calls)
      assert.match(await operator.failure(...call), /destructive call that needs the admin/, JSON.stringify(call));

    const wild = create({ name: "wild", cap_add: ["NET_ADMIN"], env: { URL: "db://me:hunter2@db" } });
    awaitingApproval(await admin.call(...wild));
    assert.match(await admin.home.output(["approvals"]), /reaches the host.*NET_ADMIN/s);
    await askAndApprove(admin.home, admin, wild);
    await admin.json(...wild);
    assert.doesNotMatch(JSON.stringify(await audit(admin.home)), /hunter2/);
  });

  test("an engine that dies in the middle of a call gives an error, and the next call works", async (t) => {
    const home = makeHome(t);
    const door = await relay(t, home.path("engine.sock"));
    const peer = await client(engineHome(t, { containers: { host: door.host } }, home));
    await runScript("witness", "sleep 600", "--network=none");
    const call = peer.call("exec_in_container", { container: "witness", command: "sleep 704" });
    await until(async () => (await docker("top", "witness")).includes("sleep 704"));
    door.dies = () => true;
    door.cut();
    assert.match(textOf(await call), /Lost the container engine at unix:.*engine\.sock/);
    door.dies = () => false;
    assert.equal((await peer.json("list_containers", { filter: "witness" })).total, 1);
  });

  test("a tcp:// engine is reached through the Docker client", async (t) => {
    const door = createTcpServer({ allowHalfOpen: true }, (near) => {
      const far = createConnection({ path: process.env.DOCKER_HOST.replace("unix://", ""), allowHalfOpen: true });
      pipeline(near, far, near, () => {});
    });
    await once(door.listen(0, "127.0.0.1"), "listening");
    t.after(() => door.close());
    const peer = await engineClient(t, { containers: { host: `tcp://127.0.0.1:${door.address().port}` } });
    assert.equal((await peer.json("list_images", { filter: image })).total, 1);
  });

  test("another machine's engine is reached through SSH, for stacks too", { skip: noSshd }, async (t) => {
    const sshd = await startSshd();
    const home = makeHome(t);
    home.defer(() => sshd.stop());
    const containers = { host: `unix://${home.path("absent.sock")}` };
    const ssh = await machineFor(t, sshd, home);
    const peer = await client(engineHome(t, { containers, plugins: { ssh } }, home));
    const machine = "box";
    const far = service("sleep 600", { volumes: ["./data:/data"] });
    const wish = { machine, stack: "far", compose: JSON.stringify({ services: { far } }) };
    const plan = await peer.json("plan_stack", wish);
    assert.deepEqual(
      [plan.reaches_host, plan.definition.services.far.volumes],
      [[], [`${sshd.home}/.local/share/toolhost/apps/far/data:/data`]],
    );
    assert.equal((await peer.json("deploy_stack", wish)).services[0].health, "healthy");
    assert.equal(
      (await peer.json("exec_in_container", { machine, container: "far-far-1", command: "cat", stdin: "hi" })).stdout,
      "hi",
    );
    assert.ok((await peer.json("container_stats", { machine, filter: "far" })).containers[0].memory_mb > 0);
    await peer.json("remove_stack", { machine, stack: "far" });
    assert.match((await audit(home)).at(-1).target, /^box \(/);
    assert.match(await peer.failure("list_containers", { machine: "bax" }), /Did you mean "box"/);
    assert.match(await peer.failure("list_containers"), /absent\.sock/);
  });
});

// Not concurrent with the tests above, whose events it displaces.
test("container_events says when the engine has discarded events of the requested period", { skip }, async (t) => {
  const peer = await engineClient(t);
  const since = new Date().toISOString();
  await docker("volume", "create", "discarded");
  for (let index = 0; index < 256; index++) await docker("tag", image, "event-filler");
  const incomplete = await peer.json("container_events", { since, limit: 150 });
  assert.match(incomplete.note, /^Events before .* are unknown/);
  assert.equal((await peer.json("container_events", { since: new Date().toISOString() })).note, undefined);
  await docker("rmi", "event-filler");
  await docker("volume", "rm", "discarded");
});

// On its own, since it takes away what the others are building.
test("a prune removes untagged images only", { skip }, async (t) => {
  const home = engineHome(t);
  for (let round = 0; round < 2; round++) await pushNewImage(home, "moving");
  const peer = await client(home);
  await peer.json("remove_image", { image: `${registry}/moving` });
  assert.ok((await peer.json("list_images", { filter: "untagged" })).total > 0);
  assert.ok((await peer.json("prune_images")).entries_removed > 0);
  assert.equal((await peer.json("list_images", { filter: image })).total, 1);
});

testEveryToolRan("engine", { skip });
