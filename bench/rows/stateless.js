import { echo } from "../sides.js";

const loads = { stdio: { depth: 64 }, http: { http: true, depth: 16 } };

/** @type {import("../table.js").Row[]} */
export const rows = Object.entries(loads).map(([transport, load]) => ({
  name: `stateless-${transport}`,
  work: `\`echo\` in revision 2026-07-28, ${load.depth} at once: CPU per call`,
  figure: "cpu_us_per_call",
  ours: echo({ ...load, era: "stateless" }),
  must: { bound: 1.5, times: echo(load, "2025-11-25") },
}));
