// Each call has one audit row with its final outcome, and `toolhost call` exits with that outcome.
import assert from "node:assert/strict";
import test from "node:test";
import { assertHas, makeDeck } from "./support/deck.js";
import { fixture, makeHome } from "./support/home.js";
import { makeLab } from "./support/lab.js";
import { alterStore, askAndApprove, audit, awaitingApproval, watchApprovals } from "./support/owner.js";
import { connect } from "./support/peer.js";
import { freePort } from "./support/ports.js";
import { until } from "./support/wait.js";

const listRows = async (home, tool) => (await audit(home)).filter((row) => row.tool === tool);
const waitForFile = (home, name) => `until [ -e ${home.path(name)} ]; do sleep 0.05; done`;
const expireApprovals = (home) => alterStore(home, "UPDATE approvals SET expires = expires - 300000");

/** The rows of `tool`, once none of them is `started`. */
const waitForFinalRows = (home, tool) =>
  until(async () => {
    const rows = await listRows(home, tool);
    return rows.every(({ outcome }) => outcome !== "started") && rows;
  });

test("an approved call that becomes a job has one row, from the request to the exit code", async (t) => {
  const home = makeHome(t);
  const peer = await connect(home);
  const follower = home.start(["audit", "--follow"]);
  const call = ["run", { command: `${waitForFile(home, "go")}; exit 9`, wait_seconds: 0 }];
  const approvalId = await askAndApprove(home, peer, call);
  assertHas((await audit(home))[0], { outcome: "approved", arguments: call[1] });
  await peer.text(...call);
  assertHas((await audit(home))[0], { outcome: "started", exit_code: undefined });
  home.write("go", "");
  await follower.printed(/run +failed +9 .* owner/, "stdout");
  const rows = await audit(home);
  assert.equal(rows.length, 1);
  assertHas(rows[0], { outcome: "failed", exit_code: 9, approval_id: approvalId, approver: "owner" });
});

test("a job that outlasts its toolhost is audited by whichever process shows the log", async (t) => {
  const home = makeHome(t, { plugins: { admin: {} } });
  const server = await connect(home);
  const startJob = (name) =>
    home.output(["call", "run", `command=${waitForFile(home, name)}; exit 9`, `name=${name}`, "wait_seconds=0"]);
  await startJob("first");
  home.write("first", "");
  assertHas((await waitForFinalRows(home, "run"))[0], { outcome: "failed", exit_code: 9 });

  await startJob("second");
  home.write("second", "");
  await until(async () => JSON.parse(await server.text("query_audit_log", { outcome: "failed" })).rows.length === 2);
});

test("the filter failed finds each way in which work fails, and nothing else", async (t) => {
  const home = makeHome(t, { plugins: { admin: {} }, policy: { approval: "never" } });
  const peer = await connect(home);
  await peer.text("run_command", { command: "true" });
  const failure = await peer.call("run_command", { command: "exit 3" });
  assert.deepEqual([Boolean(failure.isError), failure.structuredContent.exit_code], [false, 3]);
  await peer.text("run_command", { command: "sleep 600", timeout_seconds: 0.05 });
  await peer.text("run_command", { command: "kill -9 $$" });
  await peer.failure("run", { command: "exit 4", wait_seconds: 40 });
  await peer.text("run", { command: "sleep 600", name: "server", wait_seconds: 0 });
  await peer.text("restart", { process_id: "server" });
  await peer.text("kill", { process_id: "server" });

  const expected = [
    "run_command failed 3",
    "run_command timed_out 143",
    "run_command killed 137",
    "run failed 4",
    "run killed 143",
    "restart killed 143",
  ];
  const summarize = (rows) => rows.map(({ tool, outcome, exit_code }) => `${tool} ${outcome} ${exit_code}`);
  assert.deepEqual(summarize(await audit(home)), ["run_command ok 0", ...expected, "kill ok undefined"]);
  assert.deepEqual(summarize(JSON.parse(await home.output(["audit", "--json", "--outcome", "failed"]))), expected);
  const { rows } = JSON.parse(await peer.text("query_audit_log", { outcome: "failed" }));
  assert.deepEqual(summarize(rows.reverse()), expected);
  assert.match((await home.run(["audit", "--outcome", "faild"])).stderr, /--outcome takes .*failed/);
});

test("a task that becomes a job is audited with the result of its work", async (t) => {
  const lab = makeLab(t, { plugins: { tasks: fixture("tasks") } });
  const peer = await connect(lab);
  for (const exit_code of [0, 3, -1]) await peer.text("run_task", { gate: lab.path("go"), exit_code });
  assert.equal((await audit(lab)).at(-1).outcome, "started");
  lab.open("go");
  assert.deepEqual(
    (await waitForFinalRows(lab, "run_task")).map(({ outcome, exit_code, note }) => [outcome, exit_code, note]),
    [
      ["ok", 0, undefined],
      ["failed", 3, undefined],
      ["failed", 1, "exit_code is negative."],
    ],
  );
});

test("a request that is unanswered, unused or revoked gets a final outcome", async (t) => {
  const lab = makeLab(t);
  const peer = await connect(lab);
  awaitingApproval(await peer.call("destroy", { text: "unanswered" }));
  await askAndApprove(lab, peer, ["destroy", { text: "unused" }]);
  await lab.output(["reject", awaitingApproval(await peer.call("destroy", { text: "rejected" })).approval_id]);
  await peer.failure("destroy", { text: "rejected" });
  await lab.output(["approvals", "--revoke", await askAndApprove(lab, peer, ["destroy", { text: "revoked" }])]);
  await expireApprovals(lab);
  assert.deepEqual(
    (await audit(lab)).map(({ outcome, approver }) => [outcome, approver]),
    [
      ["expired", undefined],
      ["expired", "owner"],
      ["rejected", "owner"],
      ["cancelled", "owner"],
      ["revoked", undefined],
    ],
  );
});

test("each call under a standing approval has its own row, which names the approver", async (t) => {
  const lab = makeLab(t);
  const peer = await connect(lab);
  await askAndApprove(lab, peer, ["destroy", { text: "a" }], "--for", "1h");
  for (const text of ["b", "a", "a"]) await peer.text("destroy", { text });
  assert.deepEqual(
    (await audit(lab)).map((row) => `${row.arguments.text} ${row.outcome} ${row.approver} ${row.approval_scope}`),
    ["a ok owner for 1h", "b ok owner for 1h", "a ok owner for 1h"],
  );
});

test("a call keeps its row when the policy changes while it waits", async (t) => {
  const lab = makeLab(t);
  const watcher = await watchApprovals(lab);
  for (const rule of ["allow", "deny"]) {
    lab.setUp();
    const call = (await connect(lab)).call("destroy", { text: rule }).catch(() => {});
    await watcher.next();
    lab.setUp({ policy: { tools: { destroy: rule } } });
    await call;
  }
  assert.deepEqual(
    (await audit(lab)).map(({ outcome }) => outcome),
    ["ok", "refused"],
  );
  assert.deepEqual(JSON.parse(await lab.output(["approvals", "--json"])), []);
});

test("toolhost call exits with 1 when the work failed, and still prints the result", async (t) => {
  const down = { host: "127.0.0.1", port: await freePort(), user: "nobody", group: "fleet" };
  const deck = makeDeck(t, { ssh: { machines: { down } } });
  await deck.granted("Fails", "exit 3");
  await deck.granted("Works", "true");
  await deck.granted("Partly", "true", { machine_ids: ["", "down"] });
  await deck.output(["call", "run", "command=sleep 600", "name=server", "wait_seconds=0"]);
  for (const [expectedStatus, ...call] of [
    [0, "run_command", "command=true"],
    [1, "run_command", "command=exit 3"],
    [1, "run_command", "command=trap 'exit 0' TERM; sleep 600 & wait", "timeout_seconds=0.2"],
    [1, "run_command", "command=true", "machine=fleet"],
    [0, "run", "command=true", "wait_for=exit"],
    [1, "run", "command=exit 3", "wait_for=exit"],
    [0, "execute_button", "name=Works"],
    [1, "execute_button", "name=Fails"],
    [1, "execute_button", "name=Partly", "machine=all"],
    [1, "test_machine", "machine=down"],
    [0, "kill", "process_id=server"],
    [0, "read", "process_id=server"],
  ]) {
    const { code, stdout } = await deck.run(["call", "--json", ...call]);
    assert.deepEqual([code, JSON.parse(stdout).error], [expectedStatus, undefined], call.join(" "));
  }
  const groupRows = (await listRows(deck, "execute_button")).filter(({ parts }) => parts);
  assert.deepEqual(
    groupRows.map(({ outcome, parts }) => [outcome, ...parts.map((part) => `${part.target} ${part.outcome}`)]),
    [["failed", "down failed", "local ok"]],
  );
});
