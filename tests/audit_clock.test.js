// A wrong system clock loses and hides no audit row, and is reported. The tests shift the stored times, not the clock.
import assert from "node:assert/strict";
import test from "node:test";
import { makeLab } from "./support/lab.js";
import { alterStore, audit } from "./support/owner.js";
import { connect } from "./support/peer.js";

const YEAR_MS = 365 * 86_400_000;

/** A server that has audited `rowCount` calls. */
async function startWithRows(t, rowCount) {
  const lab = makeLab(t, { http: { auth: "none", role: "admin" }, plugins: { admin: {} } });
  const peer = await connect(lab, { transport: "http", token: undefined });
  for (let count = 0; count < rowCount; count++) await peer.text("change", { text: "a" });
  const getHealth = async () => (await fetch(new URL("/healthz", peer.server.url))).json();
  const getClockLevel = async () =>
    JSON.parse((await lab.run(["doctor", "--json"])).stdout).findings.find(({ subject }) => subject === "clock")?.level;
  assert.deepEqual([await getHealth(), await getClockLevel()], [{ status: "ok" }, undefined]);
  return { lab, getHealth, getClockLevel };
}

test("a call with the clock a year ahead prunes no row", async (t) => {
  const { lab, getHealth, getClockLevel } = await startWithRows(t, 300);
  await alterStore(lab, `UPDATE audit SET time = time - ${YEAR_MS}`);
  await lab.output(["call", "change", "text=b"]);
  assert.equal((await audit(lab)).length, 301);
  assert.deepEqual([await getHealth(), await getClockLevel()], [{ status: "degraded", reason: "clock" }, "warning"]);
});

test("since finds every row after the clock was set back", async (t) => {
  const { lab, getHealth, getClockLevel } = await startWithRows(t, 12);
  const countRecentRows = async () => (await lab.callTool("query_audit_log", { since: "1h" })).rows.length;
  await alterStore(lab, `UPDATE audit SET time = time - ${YEAR_MS} WHERE id BETWEEN 6 AND 10`);
  assert.equal(await countRecentRows(), 12);

  await alterStore(lab, `UPDATE audit SET time = time + ${YEAR_MS}`);
  assert.equal(await countRecentRows(), 12);
  assert.deepEqual([await getHealth(), await getClockLevel()], [{ status: "degraded", reason: "clock" }, "problem"]);
});
