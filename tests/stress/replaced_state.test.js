// The state is replaced, deleted or restored while clients call: a revoked token runs nothing, and no effect is unaudited.
import assert from "node:assert/strict";
import test from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { post } from "../support/http.js";
import { copyStateDirectory, getHealth, stateReplacements } from "../support/integrity.js";
import { makeLab } from "../support/lab.js";
import { connect } from "../support/peer.js";
import { until } from "../support/wait.js";
import { dice, queryStore, sized, times } from "./support.js";

/** Four clients that call `change` without pause. Each call's text has the `phase` in which it was sent. */
function startLoad(peer) {
  const load = { phase: "before", isRunning: true, sentCount: 0 };
  const clients = times(4, async () => {
    while (load.isRunning) {
      const text = `${load.phase}-${++load.sentCount}`;
      await post(peer.server.url, peer.message("tools/call", { name: "change", arguments: { text } }), peer.headers());
    }
  });
  load.waitForCalls = (count) => {
    const expectedCount = load.sentCount + count;
    return until(() => load.sentCount >= expectedCount);
  };
  load.stop = () => {
    load.isRunning = false;
    return Promise.all(clients);
  };
  return load;
}

const findEffects = (lab, phase) => lab.journal().filter((line) => line.includes(`${phase}-`));

const { below } = dice("replaced state");
for (const [description, replaceState] of Object.entries(stateReplacements)) {
  test(`no call runs after ${description} under load`, async (t) => {
    for (let round = 0; round < sized(1, 20); round++) {
      const lab = makeLab(t);
      const token = await lab.createToken("laptop", "--role", "admin");
      copyStateDirectory(lab);
      const peer = await connect(lab, { transport: "http", token });
      const load = startLoad(peer);
      await until(() => findEffects(lab, "before").length > 0);
      await sleep(below(30)); // Varies the point of the replacement.
      replaceState(lab);
      await lab.run(["token", "revoke", "laptop"]); // It fails where the store is gone.
      load.phase = "after";
      await load.waitForCalls(50);
      await load.stop();
      assert.deepEqual(findEffects(lab, "after"), []);
      assert.deepEqual(await getHealth(peer.server), { code: 503, status: "unavailable", reason: "state_replaced" });
      await peer.server.stop();
    }
  });
}

test("restores under load lose no audit row, and revive no revoked token", async (t) => {
  const lab = makeLab(t);
  const peer = await connect(lab, { transport: "http", token: await lab.createToken("laptop", "--role", "admin") });
  const load = startLoad(peer);
  await load.waitForCalls(10);
  for (let round = 0; round < sized(3, 50); round++) {
    await lab.output(["backup", "backup.tar.gz", "--replace"]);
    await lab.output(["restore", "backup.tar.gz"]);
  }
  await lab.output(["token", "revoke", "laptop"]);
  load.phase = "after";
  await lab.output(["restore", "backup.tar.gz"]);
  await load.waitForCalls(50);
  await load.stop();

  assert.deepEqual(findEffects(lab, "after"), []);
  const queries = ["PRAGMA integrity_check", "SELECT arguments ->> 'text' FROM audit WHERE tool = 'change'"];
  const [integrity, rows] = await queryStore(lab, ...queries);
  assert.deepEqual(integrity, [["ok"]]);
  const auditedTexts = new Set(rows.flat());
  const effects = findEffects(lab, "before").map((line) => line.match(/before-\d+/)[0]);
  assert.ok(effects.length > 0);
  assert.deepEqual(
    effects.filter((text) => !auditedTexts.has(text)),
    [],
  );
  assert.deepEqual(await getHealth(peer.server), { code: 200, status: "ok" });
});
