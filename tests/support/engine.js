// Tests on a real container engine. A file starts with `const skip = enterRig("with-docker")`.
import assert from "node:assert/strict";
import { execFile, spawnSync } from "node:child_process";
import { once } from "node:events";
import { chmodSync, existsSync, mkdirSync } from "node:fs";
import { homedir } from "node:os";
import { createConnection, createServer } from "node:net";
import path from "node:path";
import { promisify } from "node:util";
import { officialClient } from "./clients.js";
import { checkResult } from "./engine_results.js";
import { makeHome, root } from "./home.js";
import { connect, textOf } from "./peer.js";
import { until } from "./wait.js";

export const { TEST_IMAGE: image, TEST_REGISTRY: registry } = process.env;

/** Why a rig cannot run here, or false. */
function whyNot(rig) {
  const has = (program) => process.env.PATH.split(":").some((folder) => existsSync(path.join(folder, program)));
  const cache = process.env.XDG_CACHE_HOME ?? path.join(homedir(), ".cache");
  const programs = ["dockerd", "docker", "docker-registry", "busybox", "ip", "curl"];
  if (rig === "with-podman") programs.push("podman");
  if (!existsSync(path.join(cache, "toolhost-dev/compose"))) programs.push("micromamba");
  const missing = programs.filter((program) => !has(program));
  if (process.getuid() !== 0) return "it needs root";
  return missing.length > 0 && `it needs ${missing.join(", ")}`;
}

/**
 * Runs the test file again inside a rig, whose network and ports it must share, and never returns out here.
 * Gives false in there, or the reason to skip.
 */
export function enterRig(rig) {
  if (process.env.TOOLHOST_RIG === rig) return false;
  if (whyNot(rig)) return whyNot(rig);
  const options = { stdio: "inherit", env: { ...process.env, TOOLHOST_RIG: rig } };
  const again = [process.execPath, ...process.execArgv, process.argv[1]];
  return process.exit(spawnSync(path.join(root, "tests/rigs", rig), again, options).status ?? 1);
}

/** What the Docker client prints. It sets things up, and is a second opinion. */
export async function docker(...args) {
  assert.ok(process.env.TOOLHOST_RIG, "docker runs only in a rig");
  return (await promisify(execFile)("docker", args)).stdout.trim();
}

export const inspected = async (name) => JSON.parse(await docker("inspect", name))[0];
export const containersOf = (stack) => docker("ps", "-aq", "--filter", `label=com.docker.compose.project=${stack}`);

/** Starts a container that runs a script, and is quick to stop. */
export const runScript = (name, script, ...options) =>
  docker("run", "-d", "--stop-signal=KILL", "--name", name, ...options, image, "sh", "-c", script);

/** A Compose service that runs a script. */
export const service = (script, more = {}) => ({
  image,
  command: ["sh", "-c", script],
  stop_signal: "SIGKILL",
  healthcheck: { test: "true", interval: "1s" },
  ...more,
});

/** A home whose toolhost uses the rig's engine, and has the folder `files` as its root. */
export function engineHome(t, { containers = {}, plugins = {}, ...config } = {}, home = makeHome(t)) {
  assert.ok(process.env.TOOLHOST_RIG, "an engine is there only in a rig");
  mkdirSync(home.path("files"), { recursive: true });
  home.env.DOCKER_CONFIG = process.env.DOCKER_CONFIG;
  home.apps = home.path("apps");
  home.configure({
    roots: [home.path("files")],
    policy: { approval: "never" },
    plugins: {
      containers: { host: process.env.DOCKER_HOST, apps_dir: home.apps, helper_image: image, ...containers },
      ...plugins,
    },
    ...config,
  });
  return home;
}

/** A peer that holds each result to its schema. json() gives a call's result, and waits for it if it became a job. */
export async function client(home, options) {
  const peer = await connect(home, options);
  peer.home = home;
  const call = peer.call.bind(peer);
  const toolOfJob = new Map();
  peer.call = async (tool, ...rest) => {
    const result = await call(tool, ...rest);
    if (result.isError) return result;
    await checkResult(home, tool, result.structuredContent);
    const { process_id } = result.structuredContent ?? {};
    if (process_id && !toolOfJob.has(process_id)) toolOfJob.set(process_id, tool);
    return result;
  };
  peer.started = async (tool, args) => JSON.parse(await peer.text(tool, args));
  peer.finished = async ({ process_id }) => {
    const job = await until(async () => {
      const seen = await peer.started("read", { process_id, wait_seconds: 1 });
      return seen.exit_code !== undefined && seen;
    });
    if (job.exit_code !== 0) return job;
    const result = JSON.parse(job.logs.trim().split("\n").at(-1));
    await checkResult(home, toolOfJob.get(process_id), result);
    return { ...job, result };
  };
  peer.json = async (tool, args) => {
    const result = await peer.started(tool, args);
    if (!result.process_id) return result;
    const job = await peer.finished(result);
    assert.equal(job.exit_code, 0, job.logs);
    return job.result;
  };
  return peer;
}

/** Calls through the official client: attempt() gives any reply, and call() the result of one that must succeed. */
export async function officialCalls(home) {
  const official = await officialClient(home);
  await official.listTools(); // From here on, it checks results against their schemas too.
  const attempt = (name, args) => official.callTool({ name, arguments: args });
  const call = async (name, args) => {
    const result = await attempt(name, args);
    assert.ok(!result.isError, textOf(result));
    await checkResult(home, name, result.structuredContent);
    return result.structuredContent;
  };
  return { attempt, call };
}

export const engineClient = (t, config, options) => client(engineHome(t, config), options);

/** A socket that leads to an engine. Whenever `dies` holds for what is sent, all its connections break. */
export async function relay(t, socket, host = process.env.DOCKER_HOST) {
  const open = new Set();
  const state = { host: `unix://${socket}`, dies: () => false };
  const server = createServer({ allowHalfOpen: true }, (near) => {
    const far = createConnection({ path: host.replace("unix://", ""), allowHalfOpen: true });
    for (const end of [near, far]) open.add(end.on("error", () => [near, far].forEach((one) => one.destroy())));
    near.on("data", (bytes) => (state.dies(String(bytes)) ? state.cut() : far.write(bytes)));
    near.on("end", () => far.end());
    far.pipe(near);
  });
  state.cut = () => open.forEach((end) => end.destroy());
  await once(server.listen(socket), "listening");
  chmodSync(socket, 0o666);
  t.after(() => (state.cut(), server.close()));
  return state;
}

/** The config of the SSH machine "box", whose `docker` reaches the engine at `host`. */
export async function machineFor(t, sshd, home, host) {
  const door = await relay(t, path.join(sshd.home, `engine-${path.basename(home.folder)}.sock`), host);
  const { port } = await sshd.another(`SetEnv=DOCKER_HOST=${door.host}`);
  return sshd.settings(home, { box: sshd.machine({ port }) });
}

/** Writes a catalog in the CasaOS layout, and returns its folder. JSON is YAML too. */
export function writeCatalog(home, apps) {
  for (const [name, app] of Object.entries(apps)) {
    const text = typeof app === "string" ? app : JSON.stringify({ name, ...app });
    home.write(`store/Apps/${name.toUpperCase()}/docker-compose.yml`, text);
  }
  return home.path("store");
}
