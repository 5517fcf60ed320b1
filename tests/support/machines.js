// What the tests of SSH machines share.
import { once } from "node:events";
import { connect as dial, createServer } from "node:net";
import { Transform } from "node:stream";
import { makeHome } from "./home.js";
import { connect } from "./peer.js";
import { until } from "./wait.js";

/** Adds `json`, which gives the result of a call that must succeed. */
export const withJson = (peer) =>
  Object.assign(peer, { json: async (tool, args) => JSON.parse(await peer.text(tool, args)) });

/** A home and a client that reach `machines`. `peer.run` gives the result of a command on the first of them. */
export async function reach(t, sshd, machines, { ssh = {}, config = {}, env = {} } = {}) {
  const home = makeHome(t);
  Object.assign(home.env, env);
  const plugins = { ...config.plugins, ssh: { ...sshd.settings(home, machines), ...ssh } };
  home.configure({ policy: { approval: "never" }, ...config, plugins });
  const peer = withJson(await connect(home));
  peer.run = (command, args) => peer.json("run_command", { command, machine: Object.keys(machines)[0], ...args });
  return { home, peer };
}

export const asOwner = async (home, tool, args = {}) => home.callTool(tool, args);

export const setSecret = (home, name, value) => home.output(["secret", "set", name], { input: value });

let sleeps = 0;

/** A long sleep that no other test has, and ways to wait for its processes on the server. */
export function uniqueSleep(sshd) {
  const command = `sleep ${70000 + ++sleeps}`;
  const count = async () => Number(await sshd.inside(`pgrep -cfx '${command}' || true`));
  return {
    command,
    count,
    reaches: (wanted) =>
      until(
        async () => (await count()) === wanted,
        () => `${wanted} of ${command}`,
      ),
  };
}

/** A network between toolhost and a server on 127.0.0.1, which a test can break. */
export async function faultyNetwork(t, port, host = "127.0.0.1") {
  const pairs = new Set();
  const server = createServer({ noDelay: true }, (near) => {
    if (network.down) return void near.destroy();
    network.connections++;
    const pair = [near, dial({ port, host: "127.0.0.1", noDelay: true })];
    pairs.add(pair);
    near.on("data", () => (network.lastSentAt = Date.now()));
    pair.forEach((socket, side) => {
      const transform = (chunk, _, done) => (network.slow ? setTimeout(done, 200, null, chunk) : done(null, chunk));
      socket.pipe(new Transform({ transform })).pipe(pair[1 - side]);
      socket.on("error", () => pair[1 - side].destroy());
    });
  });
  await once(server.listen(0, host), "listening");
  const network = {
    port: server.address().port,
    connections: 0,
    /** When toolhost last sent anything. */
    lastSentAt: 0,
    /** While true, it takes no new connections. */
    down: false,
    /** While true, it carries five reads a second. */
    slow: false,
    /** Ends the connections that there are. */
    cut: () => [...pairs].flat().forEach((socket) => socket.destroy()),
    /** Leaves them open, and lets nothing more through. */
    freeze: () => [...pairs].flat().forEach((socket) => socket.unpipe().pause()),
  };
  t.after(() => (network.cut(), server.close()));
  return network;
}

/** Hostile strings, the same on each run. */
export function awkwardTexts(count, seed = 5) {
  const pieces = [
    ..."'\"`$\\!%^&|;<>(){}[]*?~#= \t\n\r-a0é€😀‘’“",
    "$(id)",
    "%PATH%",
    '\\"',
    "\\\\",
    "'\\''",
    "--",
    "\n\n",
  ];
  const next = (limit) => (seed = (seed * 48271) % 2147483647) % limit;
  const text = () => Array.from({ length: 1 + next(12) }, () => pieces[next(pieces.length)]).join("");
  return Array.from({ length: count }, text);
}
