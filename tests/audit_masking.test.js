// Passwords that are not stored secrets stay out of the audit log, while an approver still sees them.
import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import test from "node:test";
import { makeHome } from "./support/home.js";
import { makeLab } from "./support/lab.js";
import { audit, awaitingApproval, stateFilesHolding } from "./support/owner.js";
import { connect } from "./support/peer.js";
import { until } from "./support/wait.js";

const password = "hunter2xyz";
const unrestricted = { policy: { approval: "never" } };

async function assertNotInStore(home) {
  assert.doesNotMatch(JSON.stringify(await audit(home)), /hunter2/);
  assert.deepEqual(
    stateFilesHolding(home, password).filter((file) => file.includes("toolhost.db")),
    [],
  );
}

test("credentials are masked in the command, the arguments and the note", async (t) => {
  const lab = makeLab(t, unrestricted);
  const peer = await connect(lab);
  assert.equal(
    (await peer.call("run_command", { command: "wc -c", stdin: password })).structuredContent.stdout,
    "10\n",
  );
  await peer.text("run_command", { command: `PGPASSWORD=${password} true; echo done` });
  await peer.text("run_command", { command: "true", env: { DATABASE: `mysql://ada:${password}@db/app` } });
  // The job's id is made of the command's words, and the error quotes the job's output.
  await peer.failure("run", { command: `PW_TOKEN=${password} sh -c 'echo bad $PW_TOKEN; exit 1'`, wait_seconds: 40 });
  await peer.failure("run_command", { stdin: [password] });
  await peer.failure("change", { text: "a", argv: ["restic", "--password", password] });
  await assertNotInStore(lab);

  const rows = await audit(lab);
  assert.equal(rows[0].arguments.stdin, "[masked]");
  assert.equal(rows[1].command, "PGPASSWORD=[masked] true; echo done");
  assert.equal(rows[2].arguments.env.DATABASE, "mysql://ada:[masked]@db/app");
  assert.match(rows[3].note, /bad \[masked\]/);
  assert.deepEqual(rows[5].arguments.argv, ["restic", "--password", "[masked]"]);
});

test("send_input is audited with its text, except at a password prompt", async (t) => {
  const home = makeHome(t, unrestricted);
  const peer = await connect(home);
  for (const [name, pty, readPassword] of [
    ["silent", true, "stty -echo; echo ready; read p; stty echo"],
    ["echoing", true, "printf 'ready\\nPassword: '; read p"],
    ["pipe", false, "printf 'ready\\nMot de passe : '; read p"],
  ]) {
    const command = `${readPassword}; printf '\\nlength %s\\n' \${#p}; read c; echo got $c; sleep 600`;
    await peer.text("run", { command, name, pty, wait_for: "ready" });
    assert.match(await peer.text("send_input", { process_id: name, text: password, wait_for: "length" }), /length 10/);
    assert.match((await audit(home)).at(-1).command, /"text":"\[masked\]"/, name);
    await peer.text("send_input", { process_id: name, text: "uptime", wait_for: "got uptime" });
    assert.match((await audit(home)).at(-1).command, /"text":"uptime"/, name);
  }
  await peer.failure("send_input", { process_id: "missing", text: password });
  await peer.failure("send_input", { text: password });
  await assertNotInStore(home);
});

test("an approver sees all that will run, and the answered approval and the notice do not keep it", async (t) => {
  const home = makeHome(t, { policy: { notify_command: ["sh", "-c", 'printf %s "$1" > new; mv new notice', "sh"] } });
  await home.output(["call", "run", "command=head -n 1", "name=reader", "wait_seconds=0"]);
  const peer = await connect(home);
  for (const call of [
    ["run_command", { command: `TOKEN=${password} true` }],
    ["run_command", { command: "wc -c", stdin: password }],
    ["send_input", { process_id: "reader", text: password }],
  ]) {
    const { approval_id: id } = awaitingApproval(await peer.call(...call));
    assert.match(await home.output(["approvals"]), /hunter2/);
    await until(() => existsSync(home.path("notice")) && readFileSync(home.path("notice"), "utf8").includes(id));
    assert.doesNotMatch(readFileSync(home.path("notice"), "utf8"), /hunter2/);
    await home.output(["approve", id, "--always"]);
    assert.doesNotMatch(JSON.stringify(await audit(home)) + (await home.output(["approvals", "--json"])), /hunter2/);
  }
  await peer.text("run_command", { command: `TOKEN=${password} true` });
  awaitingApproval(await peer.call("run_command", { command: "TOKEN=another true" }));
});
