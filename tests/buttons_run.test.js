// Running buttons on this machine: the gates, grants, modes, variables and published tools.
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import test from "node:test";
import { assertHas, makeDeck } from "./support/deck.js";
import { bearer, post } from "./support/http.js";
import { askAndApprove, audit, awaitingApproval, stateFilesHolding } from "./support/owner.js";
import { textOf } from "./support/peer.js";
import { until } from "./support/wait.js";

test("three gates are closed by default, and each says how it opens", async (t) => {
  const deck = makeDeck(t, { buttons: { allow_execution: false }, stdio: { role: "operator" } });
  let peer = await deck.client();
  const command = `touch ${deck.path("ran")}`;
  const { id } = (await peer.json("create_button", { name: "Touch", command, confirm_before_run: true })).created;
  const run = ["execute_button", { id, confirmed: true }];
  assert.match(await peer.failure(...run), /allow_execution = true/);

  deck.setUp({ stdio: { role: "operator" }, policy: { approval: "never" } });
  peer = await deck.client();
  assert.match(await peer.failure(...run), /toolhost call grant_buttons/);
  assertHas((await audit(deck)).at(-1), { tool: "execute_button", outcome: "refused" });
  assert.match(await peer.failure("grant_buttons", { id }), /admin/);
  assert.match(await peer.failure("update_button", { id, mcp_executable: true }), /admin/);
  await deck.owner("grant_buttons", { id });

  assert.equal(awaitingApproval(await peer.call(...run)).command, command);
  assert.ok(!existsSync(deck.path("ran")));
  await askAndApprove(deck, peer, ["execute_button", { id }]);
  assertHas(await peer.json(...run), { success: true, exit_code: 0 });
  assert.ok(existsSync(deck.path("ran")));
  awaitingApproval(await peer.call(...run));

  deck.setUp({ buttons: { confirm: "client" } });
  peer = await deck.client();
  assertHas(await peer.refused("execute_button", { id }), { requires_confirmation: true, command });
  assertHas(await peer.json(...run), { success: true });
});

test("only a person grants, and only what they saw", async (t) => {
  const deck = makeDeck(t, { policy: { approval: "never", tools: { "*": "allow" } } });
  const peer = await deck.client();
  const create = ["create_button", { name: "B", command: "echo one", show_output: true, mcp_executable: true }];
  await askAndApprove(deck, peer, create);
  assert.deepEqual(await peer.buttons(), []);
  assert.equal((await peer.json(...create)).created.mcp_executable, true);
  await peer.text("grant_buttons", { id: "B", revoke: true });
  awaitingApproval(await peer.call("update_button", { id: "B", mcp_executable: true }));

  await askAndApprove(deck, peer, ["grant_buttons", { id: "B" }]);
  await peer.text("update_button", { id: "B", command: "echo two" });
  assert.equal(awaitingApproval(await peer.call("grant_buttons", { id: "B" })).command, "echo two");
});

test("a change to anything that affects a run withdraws the grant, even if it is undone", async (t) => {
  const peer = await makeDeck(t).approvingClient();
  await peer.text("create_profile", { name: "P" });
  await peer.text("create_profile", { name: "Q" });
  await peer.text("create_button", { name: "B", command: "echo {{v}}", profile_id: "P" });
  const isGranted = async () => (await peer.json("get_button", { name: "B" })).mcp_executable;
  const changes = [
    ["update_button", "B", "command", "echo  {{v}}", "echo {{v}}"],
    ["update_button", "B", "run_as", "root", "current"],
    ["update_button", "B", "confirm_before_run", true, false],
    ["update_button", "B", "variables", { v: { allow_dash: true } }, {}],
    ["update_button", "B", "profile_id", "Q", "P"],
    ["update_button", "B", "sudo_password", "open-sesame", ""],
    ["update_button", "B", "show_output", true, false],
    ["update_button", "B", "timeout", 5, 0],
    ["update_button", "B", "os", "windows", ""],
    ["update_button", "B", "tool_name", "b", ""],
    ["update_profile", "P", "run_as_user", "root", ""],
    ["update_profile", "P", "working_dir", "/", ""],
  ];
  for (const [tool, id, field, ...values] of changes) {
    await peer.text("grant_buttons", { id: "B" });
    assert.equal(await isGranted(), true);
    for (const value of values) {
      await peer.text(tool, { id, [field]: value });
      assert.equal(await isGranted(), false, field);
      assert.match(await peer.failure("execute_button", { name: "B", variables: { v: "x" } }), /mcp_executable/);
    }
  }
  await peer.text("grant_buttons", { id: "B" });
  await peer.text("update_button", { id: "B", command: "echo {{v}}", color: "#fff", category: "New", position: 4 });
  await peer.text("update_profile", { id: "P", name: "Renamed", description: "Harmless" });
  assert.equal(await isGranted(), true);
});

test("an operator runs a granted button with no question, in its mode, and it is audited", async (t) => {
  const deck = makeDeck(t, { stdio: { role: "operator" } });
  await deck.granted("Both", "[[ -n $BASH ]] && echo out; echo err >&2; exit 3");
  await deck.granted("Silent", "echo out; exit 4", { execution_mode: "silent" });
  await deck.granted("Terminal", "true", { execution_mode: "terminal" });
  await deck.granted("Much", "seq 20000; seq 20000 >&2");
  await deck.granted("Endless", "sleep 600", { timeout: 1 });
  const peer = await deck.client();
  const run = (name) => peer.json("execute_button", { name });

  assertHas(await run("both"), { success: false, exit_code: 3, stdout: "out\n", stderr: "err\n", truncated: false });
  const row = (await audit(deck)).at(-1);
  assertHas(row, { tool: "execute_button", exit_code: 3 });
  assert.deepEqual(row.arguments, { name: "both" });
  assert.equal(typeof row.duration_ms, "number");

  assertHas(await run("Silent"), { exit_code: 4, stdout: "", stderr: "" });
  assert.match(await peer.failure("execute_button", { name: "Terminal" }), /terminal mode/);
  assert.match(await peer.failure("execute_button", { name: "Terminal", terminal: true }), /admin/);
  assertHas(await run("Endless"), { success: false, timed_out: true });

  const much = await run("Much");
  assert.ok(much.truncated && much.stdout.length <= 4096 && much.stderr.length <= 2048);
  assert.doesNotMatch(much.stdout, /^10000$/m);
  assert.match(await peer.text("read", { process_id: much.process_id, pattern: "^10000$" }), /10000/);
});

test("variables follow their rules", async (t) => {
  const deck = makeDeck(t);
  const variables = {
    size: { choices: ["small", "large"], default: "small" },
    tag: { pattern: "v[0-9]+", default: "v1" },
    flag: { allow_dash: true, default: "" },
  };
  await deck.granted("B", "printf '[%s]' {{name}} {{size}} {{tag}} {{flag}} {{ port }}", { variables });
  await deck.granted("Go", "echo '{{range .Mounts}}{{.Name}}{{end}} {{json .}}' {{name}}");
  const peer = await deck.client();
  const call = (given, more) => [
    "execute_button",
    { name: "B", variables: { name: "n", port: 80, ...given }, ...more },
  ];

  assert.equal((await peer.json(...call())).stdout, "[n][small][v1][][80]");
  assert.equal((await peer.json(...call({ size: "large", flag: "-x" }))).stdout, "[n][large][v1][-x][80]");
  assert.match(await peer.failure(...call({ size: "huge" })), /one of: small, large/);
  assert.match(await peer.failure(...call({ tag: "v1\nx" })), /must match/);
  assert.match(await peer.failure(...call({ port: "80;" })), /whole number/);
  assert.match(await peer.failure(...call({ name: "--help" })), /dash/);
  assert.match(await peer.failure(...call({ nme: "x" })), /Did you mean "name"/);

  await peer.text("set_variable_values", { key: "name", values: ["saved"] });
  const asked = await peer.refused("execute_button", { name: "B" });
  assert.deepEqual(
    asked.variables.map(({ name, saved_values }) => [name, saved_values]),
    [
      ["name", ["saved"]],
      ["port", undefined],
    ],
  );

  const rehearsed = await peer.json(...call({ name: "a b" }, { dry_run: true }));
  assertHas(rehearsed, { command: "printf '[%s]' 'a b' small v1 '' 80", stdout: "", exit_code: undefined });
  const template = await peer.json("execute_button", { name: "Go", variables: { name: "x" } });
  assert.equal(template.stdout, "{{range .Mounts}}{{.Name}}{{end}} {{json .}} x\n");
});

test("a blank value is refused on every interface, unless a default or a choice is blank", async (t) => {
  const deck = makeDeck(t, { plugins: { openapi: {} } });
  const kept = deck.write("cache/kept/file", "");
  await deck.granted("Clear", "rm -r ~/cache/{{project}}", { tool_name: "clear" });
  const peer = await deck.client({ transport: "http" });
  const required = /project is required/;
  for (const project of ["", " ", "\t\n"]) {
    const args = { name: "Clear", variables: { project } };
    assertHas(await peer.refused("execute_button", args), { requires_variables: true });
    assert.match(await peer.failure("button_clear", { project }), required);
    assert.match((await deck.run(["call", "execute_button", "--args", JSON.stringify(args)])).stderr, required);
    const rest = await post(new URL("/execute_button", peer.server.url).href, args, bearer(peer.token));
    assert.match(JSON.stringify(rest.reply), required);
  }
  assert.ok(existsSync(kept));

  for (const [rules, isAllowed] of [
    [{ default: "old" }, false],
    [{ pattern: "[a-z]*" }, false],
    [{ default: "" }, true],
    [{ default: "", secret: true }, true],
    [{ choices: ["", "old"] }, true],
  ]) {
    const { id } = await deck.granted("Print", "echo [{{project}}]", { variables: { project: rules } });
    const result = await peer.call("execute_button", { id, variables: { project: "" } });
    assert.match(textOf(result), isAllowed ? /"stdout":"\[\]\\n"/ : required, JSON.stringify(rules));
  }
});

test("a secret value reaches the command and no record", async (t) => {
  const deck = makeDeck(t);
  await deck.output(["secret", "set", "api"], { input: "stored-sesame" });
  const variables = { given: { secret: true }, kept: { from_secret: "api" } };
  const command = "printf %s {{given}} {{kept}} | wc -c; echo {{given}} {{kept}}";
  await deck.granted("B", command, { variables, confirm_before_run: true });
  await deck.granted("Loud", "test -n {{given}} && seq 20000", { variables: { given: { secret: true } } });
  await deck.granted("Braces", "echo {}", { confirm_before_run: true });
  const peer = await deck.client();
  const call = ["execute_button", { name: "B", variables: { given: "it's-sesame" } }];
  await askAndApprove(deck, peer, call);
  assert.match((await peer.json(...call)).stdout, /^24\n\S+ \S+\n$/);
  await peer.text(call[0], { ...call[1], dry_run: true });
  assert.ok((await peer.json(call[0], { ...call[1], name: "Loud" })).process_id);
  await peer.text("list");
  const withDefault = { id: "Loud", variables: { given: { secret: true, default: "sesame" } } };
  assert.match(await peer.failure("update_button", withDefault), /from_secret/);
  assert.doesNotMatch(JSON.stringify(peer.received) + peer.server.stderr, /sesame/);
  assert.deepEqual(stateFilesHolding(deck, "sesame"), []);

  const braces = await peer.call("execute_button", { name: "Braces", variables: {} });
  assert.equal(awaitingApproval(braces).command, "echo {}");
});

test("a secret value is in no command line and no job's log, however the output is split or cut", async (t) => {
  const deck = makeDeck(t);
  await deck.output(["secret", "set", "other"], { input: "stored-sesame" });
  const secret = { variables: { v: { secret: true } } };
  await deck.granted("Line", "test -n {{v}} && tr '\\0' ' ' </proc/$$/cmdline; cat; exit 3", secret);
  await deck.granted("Often", "for i in $(seq 3000); do echo {{v}}; echo {{v}} >&2; done", secret);
  await deck.granted("Slowly", 'v={{v}}; printf "a %s" "${v%???????}"; sleep 0.2; printf "%s z" "${v#????}"', secret);
  await deck.granted("Traced", "set -x; test -n {{v}}", secret);
  await deck.granted("Stored", "echo {{v}}; seq 20000", { variables: { v: { from_secret: "other" } } });
  await deck.granted("Other", `test -n {{v}} && cat ${deck.write("other", "a stored-sesame z")}`, secret);
  const peer = await deck.client();
  const run = (name, v = "open sesame") => peer.json("execute_button", { name, variables: { v } });

  const line = await run("Line");
  assert.equal(line.exit_code, 3);
  assert.match(line.stdout, /^bash -c [^*]*$/, "a secret in there would be masked");
  assert.equal((await run("Slowly")).stdout, "a ******** z");
  assert.equal((await run("Other", "t")).stdout, "a ******** z", "a chosen value must not break up a stored secret");
  const often = await run("Often");
  assert.match(await peer.text("read", { process_id: often.process_id }), /\*{8}/);
  assert.match((await run("Traced", "it's sesame")).stderr, /test -n '\*{8}'/);
  assert.ok((await peer.json("execute_button", { name: "Stored" })).process_id);
  assert.doesNotMatch(JSON.stringify(peer.received), /open s|esame/);
  assert.deepEqual(stateFilesHolding(deck, "sesame"), []);
});

test("a variable that stands as a program or a script makes a free shell", async (t) => {
  const deck = makeDeck(t);
  const admin = await deck.approvingClient();
  const operator = await deck.client({ transport: "http", token: await deck.createToken("op", "--role", "operator") });
  const free = [
    "{{v}}",
    "true && {{v}} x",
    "sh -c {{v}}",
    'bash -lc "{{v}}"',
    "eval {{v}}",
    "env A=1 {{v}}",
    "sudo -u x {{v}}",
    "echo {{v}} | sh",
    "x={{v}}; $x",
    "python3 -c {{v}}",
    "ssh host {{v}}",
    "docker exec c {{v}}",
    "echo $({{v}})",
    "find . -exec {{v}} ';'",
    "bash <<< {{v}}",
    "source {{v}}",
    "timeout 5 sh -c '{{v}} x'",
  ];
  for (const command of free) {
    const { created } = await admin.json("create_button", { name: command, command, mcp_executable: true });
    const refusal = await operator.failure("execute_button", { id: created.id, variables: { v: "true" } });
    assert.match(refusal, /destructive call that needs the admin role/, command);
  }
  const unattended = await deck.client();
  awaitingApproval(await unattended.call("execute_button", { name: "sh -c {{v}}", variables: { v: "echo hi" } }));

  await deck.granted("Choice", "{{v}} hi", { variables: { v: { choices: ["echo"] } } });
  assert.equal((await operator.json("execute_button", { name: "Choice", variables: { v: "echo" } })).stdout, "hi\n");
});

test("a token can be given exactly three buttons, as typed tools", async (t) => {
  const deck = makeDeck(t);
  const watcher = await deck.client();
  const variables = { size: { choices: ["s", "l"], default: "s" } };
  await deck.granted("Logs", "echo {{lines}} {{size}} {{name}}", { tool_name: "logs", variables });
  await watcher.notification("notifications/tools/list_changed");
  for (const name of ["two", "three", "four"]) await deck.granted(name, `echo ${name}`, { tool_name: name });
  const three = ["button_logs", "button_three", "button_two"];
  const peer = await deck.client({ transport: "http", token: await deck.createToken("t", "--tools", three.join()) });
  const tools = await peer.tools();
  assert.deepEqual(tools.map(({ name }) => name).sort(), three);
  const { properties, required } = tools.find(({ name }) => name === "button_logs").inputSchema;
  assert.deepEqual([properties.lines.type, properties.size.enum, required], ["integer", ["s", "l"], ["lines", "name"]]);
  assert.equal((await peer.json("button_logs", { lines: 5, name: "a  b" })).stdout, "5 s a  b\n");
  await peer.refusal("button_four");
  await peer.refusal("execute_button", { name: "four" });

  assert.match(await watcher.failure("update_button", { id: "four", tool_name: "two" }), /already published/);
  await watcher.text("update_button", { id: "two", command: "echo changed" });
  await peer.refusal("button_two");
  await until(async () => !(await peer.toolNames()).includes("button_two"));
});

test("an admin opens a terminal-mode button as a job with a terminal, once a person approves", async (t) => {
  const deck = makeDeck(t);
  const mode = { execution_mode: "terminal" };
  await deck.granted("Ask", "test -t 0 && read -r name && echo hello $name", mode);
  await deck.granted("Secret", "echo {{key}}", { ...mode, variables: { key: { secret: true } } });
  await deck.granted("Plain", "true");
  const open = (name, more) => ["execute_button", { name, terminal: true, ...more }];
  assertHas(await (await deck.client()).refused(...open("Ask")), { requires_confirmation: true });

  const peer = await deck.approvingClient();
  const { process_id } = await peer.json(...open("Ask"));
  assertHas((await peer.json("list")).processes[0], { name: process_id, pty: true });
  assert.match((await peer.json("send_input", { process_id, text: "you", wait_for: "hello" })).logs, /hello you/);
  assert.match(await peer.failure(...open("Secret", { variables: { key: "abcdef" } })), /secret variable/);
  assert.match(await peer.failure(...open("Plain")), /not in terminal mode/);
});
