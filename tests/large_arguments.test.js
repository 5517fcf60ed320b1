// Large invalid arguments get a short error and a short audit row. The rows `invalid-*` of the benchmark time them.
import assert from "node:assert/strict";
import test from "node:test";
import { makeHome } from "./support/home.js";
import { audit } from "./support/owner.js";
import { connect } from "./support/peer.js";

const numbers = Array(1_000_000).fill(1);
const unknownKeys = Object.fromEntries(Array.from({ length: 200_000 }, (_, index) => [`k${index}`, "v"]));

const cases = {
  "an array in place of a string": {
    call: ["run_command", { command: numbers, cwd: "/srv" }],
    error: /command: expected a string, got an array of 1000000 items\.$/,
    recorded: /,1,"\.\.\. \(999900 more items\)"\],"cwd":"\/srv"/,
  },
  "numbers in an array of strings": {
    call: ["send_input", { process_id: "job", keys: numbers }],
    error: /keys\[10000\]: expected a string, got 1\./,
    recorded: /999900 more items/,
  },
  "unknown keys": {
    call: ["run_command", unknownKeys],
    error: /k0: unknown key/,
    recorded: /199900 more keys/,
  },
  "one long unknown key": {
    call: ["run_command", { command: "true", ["k".repeat(2_000_000)]: 1 }],
    error: /k\.\.\. \(1999940 more bytes\): unknown key/,
    recorded: /"command":"true","\.\.\. \(1 more keys\)"/,
  },
};

for (const [name, { call, error, recorded }] of Object.entries(cases)) {
  test(`${name}: the error and the audit row are bounded and name the cause`, async (t) => {
    const home = makeHome(t, { policy: { approval: "never" } });
    const message = await (await connect(home)).failure(...call);
    assert.match(message, error);
    assert.ok(message.length < 2000, `the error has ${message.length} characters`);
    const row = (await audit(home)).at(-1);
    assert.equal(row.outcome, "invalid");
    assert.match(JSON.stringify(row.arguments), recorded);
  });
}
