// `toolhost connect --write` on files as people and their programs really leave them.
import assert from "node:assert/strict";
import {
  chmodSync,
  closeSync,
  linkSync,
  lstatSync,
  mkdirSync,
  openSync,
  readdirSync,
  readFileSync,
  symlinkSync,
} from "node:fs";
import path from "node:path";
import test from "node:test";
import { parse as parseToml } from "smol-toml";
import ts from "typescript";
import { toolhost } from "./support/home.js";
import { modeOf, newUser, read, refuses } from "./support/setup.js";

const entry = { command: toolhost, args: ["serve"] };
const writing = (client, file, ...more) => ["connect", client, "--write", "--file", file, ...more];

/** VS Code's own dialect, by a parser that is not ours. */
function parseJsonc(text) {
  const { config, error } = ts.parseConfigFileTextToJson("mcp.json", text);
  assert.equal(error, undefined, text);
  return config;
}

/** Whether `after` is `before` with insertions only. */
function onlyAdds(before, after) {
  let at = 0;
  return [...before].every((letter) => (at = after.indexOf(letter, at) + 1) > 0);
}

/** Merges, and checks the backup, that no byte is lost, and that a second time changes nothing. */
async function merged(home, client, before, name = "file") {
  const file = home.write(`${name}/config`, before);
  await home.output(writing(client, file));
  const after = read(file);
  assert.equal(read(`${file}.backup`), before);
  assert.ok(onlyAdds(before, after), after);
  await home.output(writing(client, file));
  assert.deepEqual([read(file), readdirSync(path.dirname(file))], [after, ["config", "config.backup"]]);
  return after;
}

test("the entry goes last, in the file's own style", async (t) => {
  const before =
    '\uFEFF{\r\n\t"z": 12345678901234567890123,\r\n\t"mcpServers": {\r\n\t\t"a": {"x": 1.0} // mine\r\n\t}\r\n}';
  const added = `\t\t"toolhost": {\r\n\t\t\t"command": "${toolhost}",\r\n\t\t\t"args": ["serve"]\r\n\t\t}`;
  assert.equal(await merged(newUser(t), "cursor", before), before.replace(" // mine", `, // mine\r\n${added}`));
});

test("JSON keeps all that it had, wherever its comments, commas and spaces stand", async (t) => {
  const home = newUser(t);
  let seed = 4;
  const pick = (list) => list[(seed = (seed * 48271) % 2147483647) % list.length];
  const gaps = ["", " ", "\n", "\r\n  ", "\t", '/* "}, */', '// }, "\n', "/**/", "\n// x \n\n"];
  const other = '"s" : "// \\" /* ,} \\\\" , "half" : "\\ud83d" , "p" : { "mcpServers" : { "toolhost" : [ 1 , ] } }';
  const shapes = [
    "",
    "{ }",
    `{ ${other} }`,
    `{ ${other} , }`,
    '{ "mcpServers" : { } }',
    `{ "mcpServers" : { ${other} } , "b" : 1 }`,
    `{ "a" : 1 , "mcpServers" : { ${other} , } , }`,
  ];
  for (let round = 0; round < 42; round++) {
    const tokens = shapes[round % shapes.length].match(/"(\\.|[^"\\])*"|\S/g) ?? [];
    const before = tokens.map((token) => pick(gaps) + token).join("") + pick(gaps);
    const old = parseJsonc(before);
    const after = parseJsonc(await merged(home, "cursor", before, `round${round}`));
    assert.deepEqual(after, { ...old, mcpServers: { ...old.mcpServers, toolhost: entry } }, before);
  }
});

test("TOML keeps its comments, order and line ends", async (t) => {
  const home = newUser(t);
  const before =
    '# mine\nmodel = "x" # why\n\n[mcp_servers.b]\ncommand = "b"\n\n[a]\nbig = 9007199254740993\nlimit = inf';
  const added = `\n\n[mcp_servers.toolhost]\ncommand = "${toolhost}"\nargs = ["serve"]\n`;
  assert.equal(await merged(home, "codex", before), before + added);
  const windows = (text) => `\uFEFF${text.replaceAll("\n", "\r\n")}`;
  assert.equal(await merged(home, "codex", windows(before), "windows"), windows(before + added));
});

test("a different entry stays unless --replace is given, and the person's additions to ours stay too", async (t) => {
  const home = newUser(t);
  const json = home.write("a.json", '{"mcpServers": {"toolhost": {"command": "old"}, /* mine */ "b": {}}}');
  const toml = home.write(
    "a.toml",
    '[mcp_servers.toolhost]\ncommand = "old"\nargs = [\n  "x",\n]\n[mcp_servers.toolhost.env]\nA = "1"\n\n# mine\n[b]\nc = 1\n',
  );
  const yaml = home.write("a.yaml", "name: toolhost\nmcpServers: []\n");
  for (const [client, file] of [
    ["cursor", json],
    ["codex", toml],
    ["continue", yaml],
  ]) {
    const before = read(file);
    await refuses(home, writing(client, file), 1, /different entry.*--replace/);
    assert.equal(read(file), before);
    home.write(`${file}.backup`, "earlier");
    await home.output(writing(client, file, "--replace"));
    assert.deepEqual([read(`${file}.backup`), read(`${file}.backup2`)], ["earlier", before]);
    assert.ok(read(file).includes(toolhost));
  }
  assert.deepEqual(parseJsonc(read(json)), { mcpServers: { toolhost: entry, b: {} } });
  assert.equal(
    JSON.stringify(parseToml(read(toml))),
    JSON.stringify({ mcp_servers: { toolhost: entry }, b: { c: 1 } }),
  );
  for (const file of [json, toml]) assert.match(read(file), /mine/);

  const tuned = JSON.stringify({ mcpServers: { toolhost: { timeout: 5, ...entry } } });
  await home.output(writing("cursor", home.write("b.json", tuned), "--replace"));
  assert.equal(read(home.path("b.json")), tuned);
});

test("what cannot be merged safely is left as it is", async (t) => {
  const home = newUser(t);
  for (const [client, content, message] of [
    ["cursor", '{"mcpServers": {"a": {}}, "mcpServers": {}}', /"mcpServers" appears twice/],
    ["cursor", '{"a": 1', /Invalid JSON/],
    ["cursor", '{"a": "\\', /Invalid JSON/],
    ["cursor", "{} /* open", /Invalid JSON/],
    ["cursor", "{,}", /Invalid JSON/],
    ["cursor", "[]", /should be an object/],
    ["cursor", '{"mcpServers": []}', /mcpServers should be an object/],
    ["cursor", Buffer.from("\uFEFF{}", "utf16le"), /not UTF-8/],
    ["codex", "a = 1\na = 2", /not valid TOML/],
    ["codex", 'mcp_servers = { a = { command = "a" } }', /cannot edit/],
    ["codex", "[[mcp_servers]]\na = 1", /cannot edit/],
    ["codex", '[mcp_servers]\ntoolhost.command = "old"\nb.command = "b"', /cannot edit/],
    ["continue", "name: Mine\nmodels: []\n", /not toolhost's own block/],
    ["continue", "name: toolhost\nmodels: []\n", /not toolhost's own block/],
  ]) {
    const file = home.write("folder/config", content);
    await refuses(home, writing(client, file, "--replace"), 1, message);
    assert.deepEqual([readFileSync(file), readdirSync(home.path("folder"))], [Buffer.from(content), ["config"]]);
  }
});

test("a link stays a link, and the mode stays unless a token goes in", async (t) => {
  const home = newUser(t);
  const target = home.write("dotfiles/mcp.json", "{}");
  chmodSync(target, 0o664);
  const link = home.path(".cursor/mcp.json");
  mkdirSync(path.dirname(link));
  symlinkSync("../dotfiles/mcp.json", link);
  await home.output(["connect", "cursor", "--write"]);
  assert.deepEqual(JSON.parse(read(target)).mcpServers.toolhost, entry);
  assert.deepEqual([lstatSync(link).isSymbolicLink(), modeOf(target), modeOf(`${link}.backup`)], [true, 0o664, 0o600]);
  const { stderr } = await home.run(["connect", "cursor", "--http", "--write", "--replace"]);
  assert.match(stderr, /only you can read it[^]*out of version control/);
  assert.equal(modeOf(target), 0o600);

  symlinkSync("nowhere", home.path("dangling"));
  await refuses(home, writing("cursor", "dangling"), 1, /link/);
  linkSync(home.write("one", "{}"), home.path("two"));
  await refuses(home, writing("cursor", "two"), 1, /hard link/);
  await refuses(home, writing("cursor", "dotfiles"), 1, /folder/);
});

test("a file that another program has open for writing is left as it is, without a backup", async (t) => {
  const home = newUser(t);
  const file = home.write("client/config", "{}");
  const writer = openSync(file, "r+");
  t.after(() => closeSync(writer));
  await refuses(home, writing("cursor", file), 1, /another process has it open for writing/);
  assert.deepEqual([read(file), readdirSync(path.dirname(file))], ["{}", ["config"]]);
});

test("a client's own variable moves its file", async (t) => {
  const home = newUser(t);
  await home.output(["connect", "codex", "--write"], { env: { CODEX_HOME: home.path("moved") } });
  assert.match(read(home.path("moved/config.toml")), /mcp_servers\.toolhost/);
});
