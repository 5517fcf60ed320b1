// This waits for as long as a call may last, so it has a file of its own, which runs beside the others.
import assert from "node:assert/strict";
import test from "node:test";
import { assertHas, makeDeck } from "./support/deck.js";
import { audit } from "./support/owner.js";
import { freePort } from "./support/ports.js";
import { until } from "./support/wait.js";

test("a button's run that outlasts its call goes on as a job, which is read and audited", async (t) => {
  const down = { host: "127.0.0.1", port: await freePort(), user: "nobody" };
  const deck = makeDeck(t, { stdio: { role: "operator" }, ssh: { machines: { down } } });
  const waiting = `until [ -e ${deck.path("go")} ]; do sleep 0.2; done`;
  await deck.granted("Slow", `echo begun; ${waiting}; echo $((6 * 7))-ended; exit 5`);
  await deck.granted("Endless", "sleep 600", { machine_ids: ["", "down"] });
  const peer = await deck.client();
  const [reply, fanned] = await Promise.all([
    peer.json("execute_button", { name: "Slow" }),
    peer.json("execute_button", { name: "Endless", machine: "all" }),
  ]);
  assert.match(fanned.note, /0 of 2 machines, and still runs on 1/);
  const getRow = async (name) =>
    (await audit(deck)).find((row) => row.tool === "execute_button" && row.arguments.name === name);
  const getParts = async () => (await getRow("Endless")).parts.map(({ target, outcome }) => `${target} ${outcome}`);
  assert.deepEqual(await getParts(), ["down failed", "local started"]);
  assert.equal((await getRow("Slow")).outcome, "started");
  assertHas(reply, { stdout: "begun\n", exit_code: undefined });
  assert.match(reply.note, /still runs/);
  deck.write("go", "");
  await until(async () => /42-ended/.test(await peer.text("read", { process_id: reply.process_id })));

  await until(async () => (await getRow("Slow")).outcome !== "started");
  const ended = await getRow("Slow");
  assertHas(ended, { outcome: "failed", exit_code: 5 });
  assert.ok(ended.duration_ms >= reply.duration_ms);

  // This one ends after its toolhost, so the next audits it.
  peer.server.child.stdin.end();
  await peer.server.ended();
  await deck.owner("kill", { process_id: fanned.results[0].process_id });
  await until(async () => (await getRow("Endless")).outcome !== "started");
  assert.deepEqual(await getParts(), ["down failed", "local killed"]);
  assert.equal((await audit(deck)).filter(({ tool }) => tool === "execute_button").length, 2);
});
