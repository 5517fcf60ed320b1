// SIGKILL at random moments, while four processes write to one state folder.
import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import test from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { fixture, makeHome } from "../support/home.js";
import { HttpPeer, STATELESS, StdioPeer, textOf } from "../support/peer.js";
import { dice, queryStore, seed, sized } from "./support.js";

const KILLS = sized(60, 1000);
const KILLS_IN_A_ROUND = 12;

// Each write has a name of its own, by which its effect and its audit row are found.
const calls = {
  document: (name) => ["file_note", { key: name, text: "x".repeat(3000) }],
  button: (name) => ["create_button", { name, command: "true" }],
  command: (name) => ["run_command", { command: `echo ${name} >> ran` }],
};
const commandLines = {
  token: (name) => ["token", "create", name, "--role", "viewer"],
  secret: (name) => ["secret", "set", name],
  document: (name) => ["call", "file_note", `key=${name}`, "text=x"],
  command: (name) => ["call", "run_command", `command=echo ${name} >> ran`],
};
const namesIn = (text) => new Set(String(text).match(/\b[a-z]+-\d+-w\b/g));

class Siege {
  acknowledged = [];
  kills = { "a server that was starting": 0, "a server that was writing": 0, "a command line": 0 };
  #writes = 0;
  #lastMs = {};

  constructor(home) {
    this.home = home;
  }

  get total() {
    return Object.values(this.kills).reduce((sum, count) => sum + count);
  }

  #name = (kind) => `${kind}-${++this.#writes}-w`;

  /** Kills within a little more than the time that this step last took, so that a slow machine is hit as evenly. */
  async #killDuring(step, program, random) {
    await sleep(random.fraction() * 1.3 * (this.#lastMs[step] ?? 20));
    program.child.kill("SIGKILL");
  }

  async #timed(step, work) {
    const start = performance.now();
    const result = await work;
    this.#lastMs[step] = performance.now() - start;
    return result;
  }

  async server(transport, random) {
    const server = this.home.start(transport === "http" ? ["serve", "--http"] : ["serve"]);
    const writesBeforeKill = random.below(8);
    let done = 0;
    const write = async (peer) => {
      for (;;) {
        const kind = random.pick(["document", "document", "command", "command", "button"]);
        const name = this.#name(kind);
        const result = await this.#timed("call", peer.call(...calls[kind](name)));
        assert.ok(!result.isError, textOf(result));
        this.acknowledged.push(name);
        if (++done === writesBeforeKill) this.#killDuring("call", server, random);
      }
    };
    const connect = async () => {
      if (transport === "http") server.url = (await server.printed(/listening on (\S+)\n/))[1];
      const peer = new (transport === "http" ? HttpPeer : StdioPeer)(server, { version: STATELESS });
      await peer.result("server/discover");
      return peer;
    };
    if (writesBeforeKill === 0) this.#killDuring("start", server, random);
    const peer = await this.#timed("start", connect()).catch(() => undefined);
    const writers = await Promise.allSettled(peer ? [write(peer), write(peer)] : []);
    for (const { reason } of writers) if (reason instanceof assert.AssertionError || reason.code < 0) throw reason;
    assert.equal((await server.ended()).signal, "SIGKILL", server.stderr);
    assert.doesNotMatch(server.stderr, /error/i);
    ++this.kills[peer ? "a server that was writing" : "a server that was starting"];
  }

  async commandLine(random) {
    const kind = random.pick(Object.keys(commandLines));
    const name = this.#name(kind);
    const program = this.home.start(commandLines[kind](name));
    program.stdin.end(`sealed value ${this.#writes}.`);
    const start = performance.now();
    this.#killDuring(kind, program, random);
    const { code, signal } = await program.ended();
    this.#lastMs[kind] = (performance.now() - start) * (signal ? 2 : 1);
    if (signal === "SIGKILL") return void ++this.kills["a command line"];
    assert.equal(code, 0, program.stderr);
    this.acknowledged.push(name);
  }
}

test(`${KILLS} kills lose no acknowledged write and no audit row (seed ${seed})`, async (t) => {
  const home = makeHome(t, {
    http: { auth: "none", role: "admin" },
    policy: { approval: "never" },
    plugins: { clerk: fixture("clerk"), processes: { search_path: ["/usr/bin", "/bin"] } },
  });
  const siege = new Siege(home);
  const attacks = [
    (random) => siege.server("stdio", random),
    (random) => siege.server("stdio", random),
    (random) => siege.server("http", random),
    (random) => siege.commandLine(random),
  ].map((attack, at) => attack.bind(null, dice(at)));

  // A round ends with every process dead, so the next has to recover the store from its log. The first creates it.
  while (siege.total < KILLS) {
    const target = Math.min(KILLS, siege.total + KILLS_IN_A_ROUND);
    await Promise.all(
      attacks.map(async (attack) => {
        while (siege.total < target) await attack();
      }),
    );
  }

  await home.output(["audit"]);
  const ran = existsSync(home.path("ran")) ? readFileSync(home.path("ran"), "utf8") : "";
  const [integrity, stored, audited, [[unfinished]]] = await queryStore(
    home,
    "PRAGMA integrity_check",
    "SELECT key || ' ' || value FROM documents UNION ALL SELECT name FROM tokens UNION ALL SELECT name FROM secrets",
    "SELECT command || ' ' || arguments FROM audit WHERE outcome IN ('started', 'interrupted', 'ok')",
    "SELECT count(*) FROM audit WHERE outcome = 'interrupted'",
  );
  const [effects, rows] = [namesIn(`${stored} ${ran}`), namesIn(audited)];
  const lost = siege.acknowledged.filter((name) => !effects.has(name));
  const unaudited = [...effects].filter((name) => !rows.has(name));
  assert.deepEqual({ integrity, lost, unaudited }, { integrity: [["ok"]], lost: [], unaudited: [] });
  assert.ok(siege.acknowledged.length > 0 && unfinished > 0, "the kills must fall among the writes");
  t.diagnostic(`Killed: ${JSON.stringify(siege.kills)}`);
  t.diagnostic(`${siege.acknowledged.length} writes acknowledged, ${effects.size} made, ${unfinished} cut short`);
});
