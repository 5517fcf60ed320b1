import { readdirSync, readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { medianMicroseconds, megabytes, serve } from "../session.js";
import { side } from "../sides.js";

/** @import { CallTool } from "../session.js" */

const GIGABYTE = "head -c 1G /dev/zero";
const JOBS = 200;

/** @param {number[]} pids */
function cpuMicroseconds(...pids) {
  const threads = pids.flatMap((pid) => readdirSync(`/proc/${pid}/task`).map((task) => `/proc/${pid}/task/${task}`));
  return threads.reduce((sum, thread) => sum + parseInt(readFileSync(`${thread}/schedstat`, "utf8")), 0) / 1000;
}

/**
 * @param {CallTool} call
 * @param {string} command
 */
async function runToEnd(call, command) {
  const job = await call("run", { command, name: "job", wait_for: "exit" });
  if (job.exit_code !== 0) throw new Error(`${command}: ${JSON.stringify(job)}`);
}

/** @param {CallTool} call */
async function startIdleJobs(call) {
  const supervisors = [];
  for (let job = 0; job < JOBS; job++) {
    const { logs } = await call("run", { command: "echo $PPID; exec sleep 600", name: `job${job}`, wait_for: "." });
    supervisors.push(Number(logs.split("\n")[1]));
  }
  return supervisors;
}

const capture = side("toolhost", async (home) => {
  const { pid, call } = await serve(home);
  const p50_us = await medianMicroseconds(1, () => runToEnd(call, GIGABYTE));
  return JSON.stringify({ p50_us, peak_mb: megabytes(pid, "status", /^VmHWM:\s*(\d+)/gm) });
});

const redirection = side("`> file`", async (home) => {
  const write = () => home.output(["-c", `${GIGABYTE} > file`], { command: "/bin/bash" });
  return JSON.stringify({ p50_us: await medianMicroseconds(1, write) });
});

/**
 * @param {string} name
 * @param {number} lines
 */
const tailOf = (name, lines) =>
  side(name, async (home) => {
    const { call } = await serve(home);
    await runToEnd(call, `seq -f 'a line of a log, number %09.0f' ${lines}`);
    const p50_us = await medianMicroseconds(2000, async () => {
      const { logs } = await call("read", { process_id: "job", lines: 100 });
      if (!logs.endsWith(`${lines}\n`)) throw new Error(`Not the last lines: ${logs}`);
    });
    return JSON.stringify({ p50_us });
  });

const listing = side("toolhost", async (home) => {
  const { pid, call } = await serve(home);
  await startIdleJobs(call);
  const rounds = 20;
  const before = cpuMicroseconds(pid);
  let listed = 0;
  for (let round = 0; round < rounds; round++) {
    for (let cursor = ""; cursor !== undefined;) {
      const page = await call("list", { cursor });
      listed += page.processes.length;
      cursor = page.next_cursor;
    }
  }
  const cpu_us_per_call = (cpuMicroseconds(pid) - before) / rounds;
  if (listed !== rounds * JOBS) throw new Error(`list gave ${listed / rounds} of ${JOBS} jobs`);
  await call("kill_all");
  return JSON.stringify({ cpu_us_per_call });
});

const idling = side("toolhost", async (home) => {
  const { pid, call } = await serve(home);
  const supervisors = await startIdleJobs(call);
  await sleep(500);
  const before = cpuMicroseconds(pid, ...supervisors);
  await sleep(3000);
  const cpu_us_per_call = cpuMicroseconds(pid, ...supervisors) - before;
  const sizes = supervisors.map((supervisor) => megabytes(supervisor, "smaps_rollup", /^Private_\w+:\s*(\d+)/gm));
  await call("kill_all");
  return JSON.stringify({ cpu_us_per_call, peak_mb: Math.max(...sizes) });
});

/** @type {import("../table.js").Row[]} */
export const rows = [
  {
    name: "jobs-capture",
    work: "a job that prints 1 GB: time to its end",
    figure: "p50_us",
    ours: capture,
    must: { bound: 2, times: redirection },
  },
  {
    name: "jobs-capture-memory",
    work: "the same: the server's peak memory",
    figure: "peak_mb",
    ours: capture,
    must: { bound: 40 },
  },
  {
    name: "jobs-tail",
    work: "`read` of the last 100 lines of a log at its cap: median wait",
    figure: "p50_us",
    ours: tailOf("toolhost", 1000000),
    must: { bound: 2, times: tailOf("a log of 200 lines", 200) },
  },
  {
    name: "jobs-list",
    work: `\`list\` of ${JOBS} running jobs, all pages`,
    figure: "cpu_us_per_call",
    ours: listing,
    must: { bound: 20000 },
  },
  {
    name: "jobs-idle-memory",
    work: "an idle job: its supervisor's private memory",
    figure: "peak_mb",
    ours: idling,
    must: { bound: 2 },
  },
  {
    name: "jobs-idle-cpu",
    work: `the server and ${JOBS} idle jobs, over 3 s`,
    figure: "cpu_us_per_call",
    ours: idling,
    must: { bound: 1000 },
  },
];
