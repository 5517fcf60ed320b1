// A value stays one piece of text wherever it stands: seeded random values, through real shells.
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import test from "node:test";
import { makeDeck } from "./support/deck.js";
import { textOf } from "./support/peer.js";

const pwsh = process.env.TOOLHOST_TEST_POWERSHELL;

const pieces = [
  ..."'\"`$\\ \t\n;&|<>(){}[]*?~#!%^=,@:/.+-a1é☕\u2018\u2019\u201A\u201C\u201D\u201E",
  "''",
  "\\\n",
  "$HOME",
  "$(touch escaped)",
  "`touch escaped`",
  "; touch escaped;",
  "';touch escaped;'",
  '";touch escaped;"',
  "a[$(touch escaped)]",
  "\nEOF\n",
  "{{v}}",
  "{a,b}",
  "word",
  "$env:HOME",
  "--%",
];

/** The same values on every run: each piece alone, then random strings of them. */
function values(seed, count) {
  const next = (limit) => (seed = (seed * 48271) % 2147483647) % limit;
  const random = () => Array.from({ length: 2 + next(6) }, () => pieces[next(pieces.length)]).join("");
  return ["", "plain-1.0", ...pieces, ...Array.from({ length: count }, random)];
}

/** The command that each value gives, leaving out the values that are refused. */
async function resolve(peer, button, candidates) {
  const variables = { v: { allow_dash: true, default: "" } };
  const { created } = await peer.json("create_button", { name: "B", variables, ...button });
  const resolved = [];
  for (const v of candidates) {
    const result = await peer.call("execute_button", { id: created.id, variables: { v }, dry_run: true });
    if (result.isError) assert.match(textOf(result), /value of v is refused/);
    else resolved.push({ value: v, command: result.structuredContent.command });
  }
  return resolved;
}

// A command, and what it prints with V for the value. Each of these takes every value.
const P = "printf '<%s>'";
const posix = [
  [`${P} {{v}}`, "<V>"],
  [`${P} a{{v}}b {{v}}{{v}}`, "<aVb><VV>"],
  [`${P} "a {{v}} b"`, "<a V b>"],
  [`${P} 'a {{v}} b'`, "<a V b>"],
  [`x=1; ${P} "$x{{v}}" $x{{v}}`, "<1V><1V>"],
  [`x={{v}}; ${P} "$x"`, "<V>"],
  [`${P} "$(${P} {{v}} "{{v}}")"`, "<<V><V>>"],
  [`sh -c 'printf "<%s>" {{v}} "a{{v}}"'`, "<V><aV>"],
  [`bash -c "${P} {{v}} '{{v}}' \\"{{v}}\\""`, "<V><V><V>"],
  [`sh -c '${P.replaceAll("'", '"')} "$1"' sh {{v}}`, "<V>"],
  [`env A=1 timeout 60 bash -ec 'sh -c "printf \\"<%s>\\" {{v}}"'`, "<V>"],
  [`eval "${P} {{v}}"`, "<V>"],
  [`case {{v}} in (no) ;; *) ${P} {{v}};; esac # it's done`, "<V>"],
  [`if true; then (${P} {{v}}) | cat; fi`, "<V>"],
  [`echo x | xargs sh -c 'printf "<%s>" {{v}}'`, "<V>"],
];
// These can take only plain values.
const posixPlain = [
  ["cat <<EOF\n<{{v}}>\nEOF", "<V>\n"],
  ["cat <<'EOF'\n<{{v}}>\nEOF", "<V>\n"],
  [`${P} "\`printf %s. {{v}}\`"`, "<V.>"],
  [`${P} "\${unset:-{{v}}}"`, "<V>"],
  [`${P} x # {{v}}`, "<x>"],
  [`awk 'BEGIN { printf "<%s>", "{{v}}" }'`, "<V>"],
];

const expected = (pattern, value) => pattern.replaceAll("V", () => value);

test("in bash and in sh", async (t) => {
  const deck = makeDeck(t);
  const peer = await deck.client();
  for (const [index, [command, prints]] of [...posix, ...posixPlain].entries()) {
    const candidates = values(index + 1, 25);
    const resolved = await resolve(peer, { command }, candidates);
    if (index < posix.length) assert.equal(resolved.length, candidates.length, command);
    assert.ok(
      resolved.some(({ value }) => value === "plain-1.0"),
      command,
    );
    for (const shell of ["bash", "dash"]) {
      const script = 'for command; do eval "$command" 2>&1; printf "\\0"; done';
      const output = await deck.output(["-c", script, shell, ...resolved.map((one) => one.command)], {
        command: shell,
      });
      const printed = resolved.map(({ value }) => expected(prints, value));
      assert.deepEqual(output.split("\0").slice(0, -1), printed, `${shell}: ${command}`);
    }
  }
  assert.ok(!existsSync(deck.path("escaped")));
});

test("where bash evaluates even quoted text, only plain values pass", async (t) => {
  const peer = await makeDeck(t).client();
  const commands = [
    "echo $(( {{v}} ))",
    "[[ {{v}} -eq 1 ]]",
    "x={{v}}; echo $((x))",
    "let {{v}}",
    "RANDOM={{v}}",
    "declare -i x={{v}}",
    "printf -v {{v}} x",
    "x={{v}}; echo ${y[x]}",
    "ssh host echo {{v}}",
    "su -c 'echo {{v}}' me",
  ];
  for (const command of commands) {
    const resolved = await resolve(peer, { command }, ["a[$(touch escaped)]", "12"]);
    assert.deepEqual(
      resolved.map(({ value }) => value),
      ["12"],
      command,
    );
  }
  assert.deepEqual(await resolve(peer, { command: "echo ${{v}} \\{{v}}" }, ["HOME"]), []);
});

const powershell = [
  ["Write-Output {{v}}", "V"],
  ["Write-Output 'a {{v}} b'", "a V b"],
  ['Write-Output "a {{v}} b"', "a V b"],
  ['$x = 1; Write-Output "$x{{v}}"', "1V"],
  ["$x = {{v}}; Write-Output $x", "V"],

  ["if ($true) { Write-Output ('<' + {{v}} + '>') }", "<V>"],
  ["1 | ForEach-Object { \u201C{{v}}\u201D }", "V"],
];

const powershellPlain = [
  ["Write-Output \"<$(Write-Output '{{v}}')>\"", "<V>"],
  ['Write-Output "<$($x = {{v}}; $x)>"', "<V>"],
  ["Write-Output a/{{v}}.txt", "a/V.txt"],
  ["Write-Output @'\n<{{v}}>\n'@", "<V>"],
];

test("in PowerShell", { skip: !pwsh && "it needs TOOLHOST_TEST_POWERSHELL, which ./dev test sets" }, async (t) => {
  const machines = { pc: { host: "127.0.0.1", user: "nobody", os: "windows" } };
  const deck = makeDeck(t, { ssh: { machines } });
  const peer = await deck.client();
  const cases = [];
  for (const [index, [command, prints]] of [...powershell, ...powershellPlain].entries()) {
    const candidates = values(index + 100, 40);
    const resolved = await resolve(peer, { command, os: "windows", machine_ids: ["pc"] }, candidates);
    assert.ok(resolved.length >= (index < powershell.length ? candidates.length : 5), command);
    cases.push(...resolved.map((one) => ({ ...one, prints: expected(prints, one.value) })));
  }
  deck.write("commands.json", JSON.stringify(cases.map(({ command }) => command)));
  const script = `ConvertTo-Json @(foreach ($command in Get-Content -Raw commands.json | ConvertFrom-Json) {
    try { @(Invoke-Expression $command) -join '|' } catch { "failed: $_" } })`;
  const env = {
    POWERSHELL_TELEMETRY_OPTOUT: "1",
    POWERSHELL_UPDATECHECK: "Off",
    DOTNET_SYSTEM_GLOBALIZATION_INVARIANT: "1",
  };
  const printed = JSON.parse(
    await deck.output(["-NoProfile", "-NonInteractive", "-Command", script], { command: pwsh, env }),
  );
  for (const [index, { command, prints }] of cases.entries()) assert.equal(printed[index], prints, command);
  assert.ok(!existsSync(deck.path("escaped")));

  const native = await resolve(peer, { command: "sc.exe query {{v}}", machine_ids: ["pc"] }, ['a" b', "a&b", "a b"]);
  assert.deepEqual(
    native.map(({ command }) => command),
    ["sc.exe query 'a b'"],
  );
  for (const command of ["{{v}} /all", "& {{v}}", "Invoke-Expression '{{v}}'", "$x = {{v}}; iex $x", "cmd /c {{v}}"]) {
    assert.match((await peer.json("create_button", { name: command, command, os: "windows" })).note, /only admins/);
  }
});
