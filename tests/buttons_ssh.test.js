// Buttons on other machines, against a real sshd.
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import test, { after } from "node:test";
import { ElicitRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import { officialClient } from "./support/clients.js";
import { approve, assertHas, makeDeck } from "./support/deck.js";
import { audit } from "./support/owner.js";
import { textOf } from "./support/peer.js";
import { noSshd, startSshd } from "./support/sshd.js";
import { until } from "./support/wait.js";

const sshd = await startSshd();
after(() => sshd?.stop());

test(
  "a sudo command becomes a machine, a profile and a button, and runs once each gate is open",
  { skip: noSshd },
  async (t) => {
    const deck = makeDeck(t);
    const site = `/run/site's ${process.pid}`; // The rig has a /run of its own.
    await sshd.inside(`cd /run; mkdir "${site}" origin; chown www-data "${site}" origin; exec runuser -u www-data -- env HOME=/run/origin sh -ec '
    git init -q origin; commit() { git -C origin -c user.name=a -c user.email=a@a.test commit -qm "$1"; }
    echo 1 >origin/page; git -C origin add page; commit first; git clone -q origin "$1"
    echo 2 >origin/page; git -C origin add page; commit second' sh "${site}"`);

    let answer = approve;
    const start = async (allow) => {
      deck.setUp({ ssh: sshd.settings(deck), buttons: { allow_execution: allow } });
      const client = await officialClient(deck, { capabilities: { elicitation: {} } });
      client.setRequestHandler(ElicitRequestSchema, () => answer());
      await client.listTools(); // From here on it checks each result against the tool's schema.
      return (name, args) => client.callTool({ name, arguments: args });
    };
    let call = await start(false);
    const create = async (kind, args) => {
      const result = await call(`create_${kind}`, args);
      assert.ok(!result.isError, textOf(result));
      return result.structuredContent.created.id;
    };
    const machine = await create("machine", sshd.machine({ name: "My server" }));
    const profile = await create("profile", {
      name: "Site",
      run_as_user: "www-data",
      working_dir: site,
      sudo_password: sshd.password,
    });
    const command = "git pull -q && id -un && pwd";
    const id = await create("button", {
      name: "Deploy",
      command,
      machine_ids: [machine],
      profile_id: profile,
      show_output: true,
      confirm_before_run: true,
    });

    const run = () => call("execute_button", { name: "deploy", confirmed: true });
    assert.match(textOf(await run()), /allow_execution = true/);
    call = await start(true);
    assert.match(textOf(await run()), /mcp_executable is false/);
    await call("grant_buttons", { id });
    answer = () => ({ action: "cancel" });
    const waiting = JSON.parse(textOf(await run()));
    assertHas(waiting, { requires_confirmation: true, command });
    assert.equal(await sshd.inside(`cat "${site}/page"`), "1\n");

    await deck.output(["approve", waiting.approval_id]);
    assertHas((await run()).structuredContent, { success: true, stdout: `www-data\n${site}\n`, stderr: "" });
    assert.equal(await sshd.inside(`cat "${site}/page"; stat -c %U "${site}/page"`), "2\nwww-data\n");
    const row = (await audit(deck)).at(-1);
    assertHas(row, { tool: "execute_button", exit_code: 0 });
    assert.match(row.target, /My server/);
  },
);

test("a button with several targets lists them, fans out, and follows its machines", { skip: noSshd }, async (t) => {
  const deck = makeDeck(t);
  deck.setUp({ ssh: sshd.settings(deck) });
  const peer = await deck.approvingClient();
  const second = await sshd.another();
  const one = (await peer.json("create_machine", sshd.machine({ name: "one" }))).created;
  const two = (await peer.json("create_machine", sshd.machine({ name: "two", port: second.port }))).created;
  await deck.granted("Port", 'echo "${SSH_CONNECTION##* }"; [[ -n $BASH ]] && printf %s {{v}}', {
    machine_ids: ["", "one", "two"],
  });
  const v = 'it\'s "$(id)"\n`id`; \\ !';
  const call = (machine) => ["execute_button", { name: "Port", machine, variables: { v } }];

  const { requires_target, targets } = await peer.refused(...call());
  assert.deepEqual(
    [requires_target, targets],
    [
      true,
      [
        { id: "", name: "local" },
        { id: one.id, name: "one" },
        { id: two.id, name: "two" },
      ],
    ],
  );
  assert.equal((await peer.refused(...call("three"))).requires_target, true);
  assert.equal((await peer.json(...call("TWO"))).stdout, `${second.port}\n${v}`);
  const { success, results } = await peer.json(...call("all"));
  assert.deepEqual(
    [success, ...results.map(({ machine, stdout }) => [machine, stdout])],
    [true, ["local", `\n${v}`], ["one", `${sshd.port}\n${v}`], ["two", `${second.port}\n${v}`]],
  );

  const exit = `case \${SSH_CONNECTION##* } in ${sshd.port}) exit 3;; ${second.port}) exit 4;; esac`;
  await deck.granted("Codes", `echo {{v}} $(tr -d '\\0' </proc/$$/cmdline | grep -c 'ses[a]me'); ${exit}`, {
    machine_ids: ["", "one", "two"],
    variables: { v: { secret: true } },
  });
  const codes = await peer.json("execute_button", { name: "Codes", machine: "all", variables: { v: "sesame" } });
  assert.deepEqual(new Set(codes.results.map(({ stdout }) => stdout)), new Set(["******** 0\n"]));
  const { parts, ...whole } = (await audit(deck)).at(-1);
  assert.equal(whole.exit_code, 3);
  assert.deepEqual(parts.map(({ target, exit_code }) => `${target} ${exit_code}`).sort(), [
    "local 0",
    "one 3",
    "two 4",
  ]);
  await peer.text("delete_button", { id: "Codes" });

  await peer.text("update_machine", { id: "two", icon_name: "server" });
  assert.equal((await peer.json(...call("two"))).success, true);
  for (const [field, changed] of [
    ["user", "someone"],
    ["host", "127.0.0.2"],
  ]) {
    await peer.text("update_machine", { id: "two", [field]: changed });
    assert.match(await peer.failure(...call("one")), /lost mcp_executable/, field);
    await peer.text("update_machine", { id: "two", [field]: two[field] });
    assert.match(await peer.failure(...call("one")), /lost mcp_executable/, `${field}, undone`);
    await peer.text("grant_buttons", { id: "Port" });
  }

  await deck.granted("Only there", "true", { machine_ids: ["two"] });
  assert.match(await peer.text("delete_machine", { id: "two" }), /"Port","Only there"/);
  await peer.text("create_machine", sshd.machine({ name: two.id, port: second.port }));
  assert.match(await peer.failure("execute_button", { name: "Only there" }), /cannot run: its machine/);
});

test("a cancelled fan-out records the result of each machine", { skip: noSshd }, async (t) => {
  const deck = makeDeck(t);
  deck.setUp({ ssh: sshd.settings(deck, { box: sshd.machine() }) });
  const command = `[ -z "$SSH_CONNECTION" ] || exit 3; touch ${deck.path("begun")}; sleep 600`;
  await deck.granted("Half", command, { machine_ids: ["", "box"] });
  const peer = await deck.client();
  const parts = async () => (await audit(deck)).at(-1).parts ?? [];
  const id = peer.send("tools/call", { name: "execute_button", arguments: { name: "Half", machine: "all" } });
  await until(async () => existsSync(deck.path("begun")) && (await parts()).length === 1);
  await peer.cancel(id);
  await until(async () => (await parts()).length === 2);
  const [stopped, ended] = await parts();
  assertHas(ended, { target: "box", exit_code: 3 });
  assertHas(stopped, { target: "local", outcome: "cancelled", exit_code: undefined });
  assert.match(stopped.note, /cancelled/);
  assert.ok(stopped.duration_ms > 0);
});
