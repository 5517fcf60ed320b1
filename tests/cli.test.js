// The command line: help, exit codes, tables for people and JSON for programs.
import assert from "node:assert/strict";
import path from "node:path";
import test from "node:test";
import { makeHome, root, toolhost } from "./support/home.js";
import { makeLab } from "./support/lab.js";
import { audit } from "./support/owner.js";
import { connect, rpc } from "./support/peer.js";

const FAILURE = 1;
const MISUSE = 2;
const json = async (home, ...args) => JSON.parse(await home.output([...args, "--json"]));

/** Runs toolhost on a terminal of its own. */
const onTerminal = (home, args) =>
  home.start(["--quiet", "--return", "--command", `exec "$PROGRAM" ${args}`, "/dev/null"], {
    command: "script",
    env: { PROGRAM: toolhost },
  });

test("every command has help, even under a broken config", async (t) => {
  const home = makeHome(t, "[broken");
  const help = await home.output(["--help"]);
  for (const command of [
    "serve",
    "tools",
    "call",
    "approvals",
    "approve",
    "reject",
    "token",
    "secret",
    "audit",
    "plugin",
  ]) {
    assert.match(help, new RegExp(`^ +${command} +\\w`, "m"));
    assert.match(await home.output([command, "--help"]), new RegExp(`Usage: toolhost ${command}`));
  }
  assert.match(await home.output(["--version"]), /^toolhost \d+\.\d+\.\d+/);
});

test("a mistake gets its cause on standard error, and an exit code", async (t) => {
  const lab = makeLab(t);
  await lab.createToken("laptop");
  for (const [line, code, cause] of [
    ["tols", MISUSE, /"tools"/],
    ["tools --jsno", MISUSE, /--json/],
    ["--json tools", MISUSE, /after the command/],
    ["tools repaet", FAILURE, /"repeat"/],
    ["token", MISUSE, /create/],
    ["call", MISUSE, /TOOL/],
    ["call repeat text", MISUSE, /KEY=VALUE/],
    ["call repeat --args {", MISUSE, /arguments/],
    ["call repeat text=a text=b", MISUSE, /text/],
    ["call repaet", FAILURE, /"repeat"/],
    ["call repeat text=a times=5x", FAILURE, /times.*integer/],
    ["call misbehave text=throw", FAILURE, /thrown on purpose/],
    ["approve 00000000", FAILURE, /00000000/],
    ["approve 00000000 --for soon", MISUSE, /1h/],
    ["reject 00000000", FAILURE, /00000000/],
    ["token create laptop", FAILURE, /laptop/],
    ["token create phone --role root", MISUSE, /viewer/],
    ["token create phone --role admin --tools look", MISUSE, /--tools/],
    ["token revoke laptpo", FAILURE, /laptpo/],
    ["secret remove absent", FAILURE, /absent/],
  ]) {
    await t.test(line, async () => {
      const result = await lab.run(line.split(" "));
      assert.deepEqual([result.code, result.stdout], [code, ""], result.stderr);
      assert.match(result.stderr, cause);
    });
  }
  assert.equal((await json(lab, "token", "list")).length, 1);
});

test("tools lists effect and role", async (t) => {
  const lab = makeLab(t, { lab: { on_start: "print" } });
  assert.match(await lab.output(["tools"]), /^change +mutate +operator /m);
  const { effect, role } = (await json(lab, "tools")).find(({ name }) => name === "run_command");
  assert.deepEqual([effect, role], ["destructive", "admin"]);
});

test("tools TOOL shows its arguments", async (t) => {
  const lab = makeLab(t);
  const shown = await lab.output(["tools", "repeat"]);
  assert.match(shown, /^text +string +required +What\ntimes +integer +2 +How often$/m);
  assert.doesNotMatch(shown, /run_command/);
  assert.equal((await json(lab, "tools", "repeat")).length, 1);
});

test("call takes KEY=VALUE and JSON, and acts as the owner", async (t) => {
  const lab = makeLab(t, { stdio: { role: "viewer" }, policy: { approval: "always" } });
  assert.equal(await lab.output(["call", "repeat", "text=a=1 ", "times=3"]), "a=1 a=1 a=1 \n");
  assert.equal(await lab.output(["call", "repeat", "text=007", "--args", '{"times":1}']), "007\n");
  assert.equal(await json(lab, "call", "destroy", "text=approved"), "approved");
  assert.deepEqual(await json(lab, "call", "whoami"), { id: "owner", role: "admin", interface: "cli", previewed: "" });
  const command = await json(lab, "call", "run_command", "command=echo $WORD", 'env={"WORD":"hi"}');
  assert.deepEqual([command.exit_code, command.stdout], [0, "hi\n"]);
  assert.deepEqual(
    (await audit(lab)).map(({ caller, tool }) => `${caller} ${tool}`),
    ["owner destroy", "owner run_command"],
  );
});

test("Ctrl-C cancels a call", async (t) => {
  const lab = makeLab(t);
  const call = lab.start(["call", "hold_change", "text=gate"]);
  await lab.noted("holding gate");
  call.child.kill("SIGINT");
  await call.ended();
  assert.ok(lab.journal().includes("cancelled gate"));
  assert.equal((await audit(lab))[0].outcome, "cancelled");
});

test("a token alone goes to standard output, once", async (t) => {
  const lab = makeLab(t);
  const printed = await lab.output(["token", "create", "laptop", "--role", "operator"]);
  assert.match(printed, /^\S{32,}\n$/);
  const table = await lab.output(["token", "list"]);
  assert.match(table, /laptop +.*operator/);
  for (const text of [table, JSON.stringify([await json(lab, "token", "list"), await audit(lab)])]) {
    assert.ok(!text.includes(printed.trim()));
  }
});

test("an empty list is a sentence for people and [] for programs", async (t) => {
  const home = makeHome(t);
  for (const command of [["approvals"], ["audit"], ["token", "list"], ["secret", "list"]]) {
    assert.match(await home.output(command), /^[A-Z][a-z]/);
    assert.deepEqual(await json(home, ...command), []);
  }
});

test("on a terminal, no command shows the help in place of serving", async (t) => {
  const terminal = onTerminal(makeHome(t), "");
  await terminal.printed(/Usage: toolhost/, "stdout");
  assert.equal((await terminal.ended()).code, MISUSE);
});

test("on a terminal, a secret is typed unseen", async (t) => {
  const lab = makeLab(t);
  const terminal = onTerminal(lab, "secret set database");
  await terminal.printed(/database/, "stdout");
  terminal.stdin.write("typed in the dark\r");
  assert.equal((await terminal.ended()).code, 0);
  assert.doesNotMatch(terminal.stdout, /dark/);
  assert.match(await lab.output(["call", "leak", "text=database"]), /^17 bytes/);
});

test("on a terminal, approvals --watch takes the answers", async (t) => {
  const lab = makeLab(t);
  const peer = await connect(lab);
  const terminal = onTerminal(lab, "approvals --watch");
  await terminal.printed(/Watching/, "stdout");
  for (const [text, key] of Object.entries({ wanted: "y", refused: "n" })) {
    const call = peer.call("destroy", { text });
    await terminal.printed(new RegExp(`${text}[^]*Allow\\?`), "stdout");
    terminal.stdin.write(`${key}\r`);
    await call;
  }
  assert.deepEqual(lab.journal(), ["wanted"]);
  terminal.stdin.write("\x03");
  await terminal.ended();
});

test("./dev run leaves standard input and output to the server, from any folder", async (t) => {
  const options = {
    command: path.join(root, "dev"),
    env: { PATH: process.env.PATH },
    input: `${JSON.stringify(rpc(1, "ping"))}\n`,
  };
  assert.deepEqual(JSON.parse(await makeHome(t).output(["run"], options)), { jsonrpc: "2.0", id: 1, result: {} });
});

test("a failure that is JSON is laid out for people", async (t) => {
  const { code, stderr } = await makeHome(t).run([
    "call",
    "run",
    "command=echo one; echo two; exit 3",
    "wait_for=log:never",
  ]);
  assert.equal(code, 1);
  assert.match(stderr, /one\n *two\n.*^exit_code: 3$/ms);
});
