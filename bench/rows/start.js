import { floor, ours } from "../sides.js";

const sides = { ours: ours({}, { seconds: 0 }), floor: floor({ seconds: 0 }) };

/** @type {import("../table.js").Row[]} */
export const rows = [
  {
    name: "start-time",
    work: "start to first reply, default plugins",
    figure: "start_ms",
    ...sides,
    must: { bound: 25 },
    goal: { bound: 10 },
  },
  {
    name: "start-memory",
    work: "peak memory at the first reply",
    figure: "peak_mb",
    ...sides,
    must: { bound: 25 },
    goal: { bound: 15 },
  },
];
