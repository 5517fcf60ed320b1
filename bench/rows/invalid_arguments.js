// The cost of rejecting about 10 MB of invalid arguments, including the audit row.
import { medianMicroseconds, megabytes, serve } from "../session.js";
import { side } from "../sides.js";

const makeNumberArray = () => Array(5_000_000).fill(1);
const makeNumberObject = () => Object.fromEntries(Array.from({ length: 800_000 }, (_, index) => [`k${index}`, 1]));

/**
 * @param {string} name
 * @param {string} description
 * @param {string} tool
 * @param {() => object} makeArguments
 * @returns {import("../table.js").Row[]}
 */
function makeRows(name, description, tool, makeArguments) {
  const ours = side("toolhost", async (home) => {
    const { pid, send } = await serve(home);
    const params = { name: tool, arguments: makeArguments() };
    const request = JSON.stringify({ jsonrpc: "2.0", id: "invalid", method: "tools/call", params });
    const p50_us = await medianMicroseconds(1, async () => {
      const response = await send(request);
      if (!response.includes("Invalid arguments")) throw new Error(response);
    });
    return JSON.stringify({ p50_us, peak_mb: megabytes(pid, "status", /^VmHWM:\s*(\d+)/gm) });
  });
  return [
    { name, work: `${description}: time to the refusal`, figure: "p50_us", ours, must: { bound: 1e6 } },
    { name: `${name}-memory`, work: "the same: peak memory", figure: "peak_mb", ours, must: { bound: 250 } },
  ];
}

export const rows = [
  ...makeRows("invalid-array", "a 10 MB array in place of a string", "run_command", () => ({
    command: makeNumberArray(),
  })),
  ...makeRows("invalid-items", "a 10 MB array of numbers in place of strings", "send_input", () => ({
    process_id: "job",
    keys: makeNumberArray(),
  })),
  ...makeRows("invalid-keys", "10 MB of unknown keys", "run_command", makeNumberObject),
];
