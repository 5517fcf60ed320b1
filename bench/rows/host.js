import { appendFileSync, mkdirSync, truncateSync, writeFileSync } from "node:fs";
import { noSshd, startSshd } from "../../tests/support/sshd.js";
import { medianMicroseconds, megabytes, serve } from "../session.js";
import { ours, side } from "../sides.js";

/** @import { Home } from "../../tests/support/home.js" */
/** @import { CallTool } from "../session.js" */

const FILES = 100_000;
const plugins = { host: {}, admin: {} };

/**
 * The median wait for one call, and the server's peak memory.
 * @param {string} name
 * @param {{prepare: (home: Home) => unknown, times: number, work: (call: CallTool, home: Home) => Promise<boolean>}} load
 */
const waiting = (name, { prepare, times, work }) =>
  side(name, async (home) => {
    await prepare(home);
    const { pid, call } = await serve(home, { plugins, roots: [home.folder] });
    const p50_us = await medianMicroseconds(times, async () => {
      if (!(await work(call, home))) throw new Error(`${name}: a wrong result`);
    });
    return JSON.stringify({ p50_us, peak_mb: megabytes(pid, "status", /^VmHWM:\s*(\d+)/gm) });
  });

/**
 * @param {string} name
 * @param {string} tool
 * @param {object} args
 */
const overSsh = (name, tool, args) =>
  side(name, async (home) => {
    const sshd = await startSshd();
    if (!sshd) throw new Error(`This row cannot run: ${noSshd}.`);
    home.defer(() => sshd.stop());
    const { call } = await serve(home, { plugins: { host: {}, ssh: sshd.settings(home, { box: sshd.machine() }) } });
    return JSON.stringify({ p50_us: await medianMicroseconds(60, () => call(tool, { machine: "box", ...args })) });
  });

/**
 * Files of 0.1 to 4 KB, a hundred to a folder. The last holds the word.
 * @param {Home} home
 */
function plantTree(home) {
  for (let i = 0; i < FILES; i++) {
    const folder = home.path(`tree/${Math.floor(i / 100)}`);
    if (i % 100 === 0) mkdirSync(folder, { recursive: true });
    const line = `the setting number ${i} of a service, with a value that nobody needs\n`;
    writeFileSync(`${folder}/${i}.conf`, line.repeat(2 + (i % 57)) + (i === FILES - 1 ? "Needle 42\n" : ""));
  }
}

/**
 * Both sides search one tree in turn, since planting it takes longer than searching it.
 * @param {Home} home
 */
async function compareSearches(home) {
  plantTree(home);
  const { call } = await serve(home, { plugins, roots: [home.folder] });
  /** @type {(args: object, options: string[]) => Promise<number[]>} */
  const both = async (args, options) => [
    await medianMicroseconds(3, async () => {
      const { matches } = await call("search_files", { path: home.path("tree"), ...args });
      if (matches.length !== 1) throw new Error(`search_files found ${matches.length}`);
    }),
    await medianMicroseconds(3, () => home.output(["-r", ...options, "tree"], { command: "grep" })),
  ];
  const text = await both({ text: "Needle 42" }, ["-F", "Needle 42"]);
  return JSON.stringify([...text, ...(await both({ text: "Ne+dle [0-9]+", regex: true }, ["-E", "Ne+dle [0-9]+"]))]);
}

const searches = side("both", compareSearches);
/** @type {Map<number, Promise<any>>} */
const searchRounds = new Map();

/**
 * @param {string} name
 * @param {number} figure  Its place in what compareSearches gives.
 * @returns {import("../sides.js").Side}
 */
function search(name, figure) {
  let round = 0;
  const measure = async () => {
    if (!searchRounds.has(++round)) searchRounds.set(round, searches.measure());
    return /** @type {any} */ ({ p50_us: (await searchRounds.get(round))[figure] });
  };
  return { name, measure };
}

/**
 * All but the last lines are a hole, which costs no disk and would take seconds to read.
 * @param {string} name
 * @param {number} bytes
 */
const tail = (name, bytes) =>
  waiting(name, {
    prepare(home) {
      truncateSync(home.write("log", ""), bytes);
      appendFileSync(home.path("log"), "a line of a log, as a service writes it\n".repeat(1000));
    },
    times: 1000,
    work: async (call, home) =>
      (await call("read_file", { path: home.path("log"), tail: 100 })).content.length === 4000,
  });

/**
 * A page from the middle of the log.
 * @param {string} name
 * @param {number} count
 */
const auditPage = (name, count) =>
  waiting(name, {
    async prepare(home) {
      await home.createToken("bench");
      const fill = `WITH RECURSIVE n(i) AS (SELECT 2 UNION ALL SELECT i + 1 FROM n WHERE i < ${count})
        INSERT INTO audit (id, time, caller, tool, target, outcome, exit_code, duration_ms, approval, note, command, arguments)
        SELECT i, ${Date.now()} + i, 'owner', 'run', '', 'ok', 0, 1, '', '', 'echo ' || i, '{}' FROM n`;
      const script = "import sqlite3, sys; sqlite3.connect(sys.argv[1]).executescript(sys.argv[2])";
      await home.output(["-c", script, `${home.stateDir}/toolhost.db`, fill], { command: "python3" });
    },
    times: 500,
    work: async (call) => (await call("query_audit_log", { cursor: String(count / 2) })).rows.length === 50,
  });

/**
 * Changes every second line, between lines that repeat, so that the diff cannot skip a common prefix or suffix.
 * @param {string} name
 * @param {number} lineCount
 */
function editAll(name, lineCount) {
  let [old_text, new_text] = ["a", "b"];
  return waiting(name, {
    prepare(home) {
      [old_text, new_text] = ["a", "b"];
      home.write(
        "lines",
        Array.from({ length: lineCount / 2 }, (_, index) => `a${index % 1000}\n${index % 7}\n`).join(""),
      );
    },
    times: 5,
    async work(call, home) {
      const { action } = await call("edit_file", { path: home.path("lines"), old_text, new_text, all: true });
      [old_text, new_text] = [new_text, old_text];
      return action.startsWith("Rewrite");
    },
  });
}

const metrics = ours({ plugins }, { tool: "get_metrics", expect: "cpu_percent", depth: 1 });
const [longTail, shortTail] = [tail("toolhost", 5e9), tail("a file of 40 KB", 0)];
const [longLog, shortLog] = [auditPage("toolhost", 1e6), auditPage("1,000 rows", 1000)];
const [grepText, grepRegex] = [search("`grep -rF`", 1), search("`grep -rE`", 3)];

/** @type {import("../table.js").Row[]} */
export const rows = [
  { name: "host-metrics", work: "`get_metrics`", figure: "cpu_us_per_call", ours: metrics, must: { bound: 2000 } },
  {
    name: "host-metrics-wait",
    work: "the same: median wait",
    figure: "p50_us",
    ours: metrics,
    must: { bound: 2000 },
  },
  {
    name: "host-metrics-ssh",
    work: "`get_metrics` over SSH: median wait",
    figure: "p50_us",
    ours: overSsh("toolhost", "get_metrics", {}),
    must: { bound: 1.5, times: overSsh("one command", "run_command", { command: "cat /proc/stat; df; df -i" }) },
  },
  {
    name: "host-search",
    chart: "Searching files",
    work: "`search_files` for a text in 100,000 files",
    figure: "p50_us",
    ours: search("toolhost", 0),
    must: { bound: 1, times: grepText },
    goal: { bound: 0.5, times: grepText },
  },
  {
    name: "host-search-regex",
    work: "the same for a regular expression",
    figure: "p50_us",
    ours: search("toolhost", 2),
    must: { bound: 1, times: grepRegex },
    goal: { bound: 0.5, times: grepRegex },
  },
  {
    name: "host-tail",
    work: "the last 100 lines of a 5 GB file: median wait",
    figure: "p50_us",
    ours: longTail,
    must: { bound: 1.5, times: shortTail },
  },
  {
    name: "host-tail-memory",
    work: "the same: peak memory",
    figure: "peak_mb",
    ours: longTail,
    must: { bound: 1.2, times: shortTail },
  },
  {
    name: "host-edit-all",
    work: "`edit_file` with `all` on 400,000 lines: median wait",
    figure: "p50_us",
    ours: editAll("toolhost", 400_000),
    must: { bound: 15, times: editAll("40,000 lines", 40_000) },
  },
  {
    name: "host-audit",
    work: "a page of a million audit rows: median wait",
    figure: "p50_us",
    ours: longLog,
    must: { bound: 1.5, times: shortLog },
  },
  {
    name: "host-audit-memory",
    work: "the same: peak memory",
    figure: "peak_mb",
    ours: longLog,
    must: { bound: 1.2, times: shortLog },
  },
];
