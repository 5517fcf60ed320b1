// `toolhost connect`: each entry is proved by connecting with it, through the official client.
import assert from "node:assert/strict";
import { cpSync, existsSync, mkdirSync } from "node:fs";
import path from "node:path";
import test from "node:test";
import { parse as parseToml } from "smol-toml";
import { parse as parseYaml } from "yaml";
import { officialClient } from "./support/clients.js";
import { build, root, toolhost } from "./support/home.js";
import { serveHttp } from "./support/http.js";
import { makeLab } from "./support/lab.js";
import { freePort } from "./support/ports.js";
import {
  awkwardNames,
  modeOf,
  newUser,
  onTerminal,
  read,
  refuses,
  startFromEntry,
  toolNames,
} from "./support/setup.js";
import { noSshd, startSshd } from "./support/sshd.js";

const inJson = (text) => JSON.parse(text).mcpServers.toolhost;
const plain = (url, headers) => ({ url, headers });
const typed = (url, headers) => ({ type: "http", url, headers });

/** From each client's own documentation. */
const clients = {
  "claude-desktop": { file: ".config/Claude/claude_desktop_config.json", entryIn: inJson },
  "claude-code": { file: ".claude.json", entryIn: inJson, stdio: { type: "stdio" }, http: typed },
  cursor: { file: ".cursor/mcp.json", entryIn: inJson, http: plain },
  windsurf: {
    file: ".codeium/windsurf/mcp_config.json",
    entryIn: inJson,
    http: (serverUrl, headers) => ({ serverUrl, headers }),
  },
  vscode: {
    file: ".config/Code/User/mcp.json",
    entryIn: (text) => JSON.parse(text).servers.toolhost,
    stdio: { type: "stdio" },
    http: typed,
  },
  continue: {
    file: ".continue/mcpServers/toolhost.yaml",
    entryIn(text) {
      const { mcpServers, ...heading } = parseYaml(text);
      assert.deepEqual(heading, { name: "toolhost", version: "1.0.0", schema: "v1" });
      return mcpServers[0];
    },
    stdio: { name: "toolhost" },
    http: (url, headers) => ({ name: "toolhost", type: "streamable-http", url, requestOptions: { headers } }),
  },
  codex: {
    file: ".codex/config.toml",
    entryIn: (text) => JSON.parse(JSON.stringify(parseToml(text))).mcp_servers.toolhost,
    http: (url, headers) => ({ url, http_headers: headers }),
  },
  "gemini-cli": { file: ".gemini/settings.json", entryIn: inJson, http: (httpUrl, headers) => ({ httpUrl, headers }) },
};

const tokenIn = (text) => text.match(/th_[0-9a-f]{64}/)[0];
const tokens = async (home) => JSON.parse(await home.output(["token", "list", "--json"])).map(({ name }) => name);

async function homeOnPort(t, http = {}) {
  const home = newUser(t);
  home.configure({ http: { listen: `127.0.0.1:${await freePort()}`, ...http } });
  return home;
}

for (const [name, { file, entryIn, stdio, http }] of Object.entries(clients)) {
  test(`${name} on stdio`, async (t) => {
    const home = newUser(t);
    const printed = await home.output(["connect", name]);
    assert.deepEqual(entryIn(printed), { ...stdio, command: toolhost, args: ["serve"] });
    assert.equal(existsSync(home.path(file)), false);
    await home.output(["connect", name, "--write"]);
    assert.equal(read(home.path(file)), printed);
    assert.ok((await toolNames(await startFromEntry(home, entryIn(printed)))).includes("run_command"));
  });

  if (!http) continue;
  test(`${name} on HTTP`, async (t) => {
    const home = await homeOnPort(t);
    const args = ["connect", name, "--http", "--role", "admin", "--write"];
    const { stdout, stderr } = await home.run(args);
    assert.doesNotMatch(stdout + stderr, /th_/);
    const written = read(home.path(file));
    const [{ url }, token] = [await serveHttp(home), tokenIn(written)];
    assert.deepEqual(entryIn(written), http(url, { Authorization: `Bearer ${token}` }));
    assert.equal(modeOf(home.path(file)), 0o600);
    assert.ok((await toolNames(await officialClient(home, { url, token }))).includes("run_command"));
    assert.match((await home.run(args)).stderr, /has this entry already/);
    assert.deepEqual(await tokens(home), [name]);
  });
}

test("Open WebUI gets its form's values, a token with safe tools only, and the system prompt", async (t) => {
  const home = await homeOnPort(t);
  await serveHttp(home);
  const printed = await home.output(["connect", "Open WebUI"]);
  const client = await officialClient(home, { url: printed.match(/URL +(\S+)/)[1], token: tokenIn(printed) });
  const tools = await toolNames(client);
  assert.deepEqual([tools.includes("list_buttons"), tools.includes("run_command")], [true, false]);
  const prompt = await home.output(["connect", "open-webui", "--prompt"]);
  assert.equal(prompt, `${(await officialClient(home)).getInstructions()}\n`);
  assert.ok(printed.endsWith(`System Prompt:\n\n${prompt}`));
  assert.ok((await home.run(["connect", "claude-desktop"])).stderr.endsWith(prompt));
});

test("the homelab's entry works over TLS, once its certificate is trusted as advised", async (t) => {
  const home = newUser(t);
  await home.output(["init", "--preset", "homelab", "--listen", `127.0.0.1:${await freePort()}`]);
  await serveHttp(home);
  const { stdout, stderr } = await home.run(["connect", "cursor", "--http"]);
  const script = `
    import { Client } from "${root}node_modules/@modelcontextprotocol/sdk/dist/esm/client/index.js";
    import { StreamableHTTPClientTransport } from "${root}node_modules/@modelcontextprotocol/sdk/dist/esm/client/streamableHttp.js";
    const { url, headers } = ${JSON.stringify(inJson(stdout))};
    const client = new Client({ name: "tests", version: "1" });
    await client.connect(new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers } }));
    console.log(client.getServerVersion().name);
    await client.close();`;
  const env = { NODE_EXTRA_CA_CERTS: stderr.match(/a copy of (\S+):/)[1] };
  assert.equal(await home.output([home.write("client.mjs", script)], { command: process.execPath, env }), "toolhost\n");
});

test("the address is the one that other machines use, or the one given", async (t) => {
  const home = newUser(t); // No server starts here.
  home.configure({ http: { listen: "0.0.0.0:9000", allowed_hosts: ["nas.example", "other.example"] } });
  const urlOf = async (...args) => inJson(await home.output(["connect", "cursor", ...args])).url;
  assert.equal(await urlOf("--http"), "http://nas.example:9000/mcp");
  assert.equal(await urlOf("--url", "HTTPS://proxy.example/", "--token-name", "b"), "https://proxy.example/mcp");
});

test("a token can be taken from stdin or the terminal, and an existing one is never replaced", async (t) => {
  const home = await homeOnPort(t);
  const token = await home.createToken("cursor");
  await refuses(home, ["connect", "cursor", "--http"], 1, /--token-stdin.*--token-name.*token revoke cursor/);
  const args = ["connect", "cursor", "--http", "--token-stdin"];
  assert.equal(tokenIn(await home.output(args, { input: `\uFEFF Bearer ${token}\r\n` })), token);
  await refuses(home, args, 1, /does not know that token/, { input: `th_${"0".repeat(64)}` });
  await refuses(home, args, 1, /should hold one token/, { input: 'x"}' });

  const typing = onTerminal(home, `"$PROGRAM" ${args.join(" ")} --write`, { PROGRAM: toolhost });
  await typing.printed(/not shown/, "stdout");
  typing.stdin.write(`${token}\n`);
  assert.equal((await typing.ended()).code, 0);
  assert.doesNotMatch(typing.stdout, /th_/);
  assert.equal(tokenIn(read(home.path(".cursor/mcp.json"))), token);
  assert.deepEqual(await tokens(home), ["cursor"]);
});

test("a refusal leaves no token behind, and a server without tokens gets none", async (t) => {
  const home = await homeOnPort(t);
  home.write(".cursor/mcp.json", "{");
  await refuses(home, ["connect", "cursor", "--http", "--write"], 1, /Invalid JSON/);
  assert.deepEqual(await tokens(home), []);
  const open = await homeOnPort(t, { auth: "none" });
  assert.deepEqual(Object.keys(inJson(await open.output(["connect", "cursor", "--http"]))), ["url"]);
});

test("a client that passes on no variables still gets this config and this state", async (t) => {
  const lab = makeLab(t);
  cpSync(lab.configFile, lab.path("elsewhere/toolhost/config.toml"));
  lab.configure("[broken");
  lab.env.XDG_STATE_HOME = lab.path("state");
  for (const env of [
    { XDG_CONFIG_HOME: lab.path("elsewhere") },
    { TOOLHOST_CONFIG: "elsewhere/toolhost/config.toml" },
  ]) {
    const client = await startFromEntry(lab, clients.codex.entryIn(await lab.output(["connect", "codex"], { env })));
    assert.ok((await toolNames(client)).includes("hold"));
  }
  assert.deepEqual([existsSync(lab.path("state/toolhost")), existsSync(lab.stateDir)], [true, false]);
});

test("paths stay text in each format, and in each login shell", async (t) => {
  const home = newUser(t);
  for (const name of awkwardNames(6)) {
    const config = home.write(name, "# Defaults\n");
    for (const client of ["claude-desktop", "codex", "continue"]) {
      const { args } = clients[client].entryIn(await home.output(["connect", client, "--config", config]));
      assert.deepEqual(args, ["serve", "--config", config]);
    }
    const { args } = inJson(await home.output(["connect", "claude-desktop", "--ssh", "nas", "--config", config]));
    for (const command of ["sh", "bash", "zsh", "fish", "tcsh"]) {
      const words = await home.output(["-c", `printf '%s\\n' ${args.at(-1)}`], { command });
      assert.equal(words, `${toolhost}\nserve\n--config\n${config}\n`, command);
    }
  }
  await refuses(home, ["connect", "gemini", "--config", home.write("$USER", "# Defaults\n")], 1, /for a variable/);
});

test("--ssh gives an entry that runs toolhost on the server", { skip: noSshd }, async (t) => {
  const sshd = await startSshd();
  t.after(() => sshd.stop());
  const home = newUser(t);
  const program = path.join(sshd.home, "it's here/toolhost");
  mkdirSync(path.dirname(program));
  for (const file of ["toolhost", "plugins/processes.so", "plugins/toolhost-supervisor", "plugins/libstdc++.so.6"]) {
    cpSync(path.join(build, file), path.join(path.dirname(program), file));
  }
  // ssh looks for its config in the account's real home, so the test's own is named.
  const knownHosts = home.write("known_hosts", sshd.knownAs());
  const config = home.write(
    "ssh_config",
    `Host nas\nHostName 127.0.0.1\nPort ${sshd.port}\nIdentityFile ${sshd.key()}\nIdentitiesOnly yes\nUserKnownHostsFile ${knownHosts}\nRequestTTY force`,
  );
  const args = ["connect", "claude-desktop", "--ssh", `${sshd.user}@nas`];
  for (const printed of [
    await home.output(args, { command: program }),
    await home.output([...args, "--program", "~/it's here/toolhost"]),
  ]) {
    const entry = inJson(printed);
    const client = await startFromEntry(home, { ...entry, args: ["-F", config, ...entry.args] });
    assert.ok((await toolNames(client)).includes("run_command"));
    await client.close();
  }
  assert.ok(existsSync(path.join(sshd.home, ".local/state/toolhost/toolhost.db")));
});

test("a port after the host is put as ssh takes it", async (t) => {
  const home = newUser(t);
  for (const [typed, destination] of [
    ["me@nas:2222", "ssh://me@nas:2222"],
    ["[fd00::7]:22", "ssh://[fd00::7]:22"],
    ["me@fd00::7", "me@fd00::7"],
    ["ssh://nas:2222", "ssh://nas:2222"],
  ]) {
    assert.equal(inJson(await home.output(["connect", "cursor", "--ssh", typed])).args.at(-2), destination);
  }
});

test("VS Code's portable file gets the key that it is read by", async (t) => {
  const home = newUser(t);
  await home.output(["connect", "vscode", "--write", "--file", ".mcp.json"]);
  assert.equal(inJson(read(home.path(".mcp.json"))).command, toolhost);
});

test("what cannot work is refused, with what does", async (t) => {
  const home = newUser(t);
  for (const [args, code, message] of [
    [["curser"], 2, /Did you mean "cursor"/],
    [["claude-desktop", "--http"], 2, /--ssh HOST/],
    [["open-webui", "--write"], 2, /has no file/],
    [["cursor", "--role", "admin"], 2, /is for --http/],
    [["cursor", "--http", "--ssh", "nas"], 2, /excludes/],
    [["cursor", "--url", "nas:8765"], 2, /--url takes/],
    [["cursor", "--ssh=-oProxyCommand=x"], 1, /is no host/],
    [["cursor", "--ssh", "me@nas:/opt/toolhost"], 1, /is no host/],
    [["cursor", "--ssh", "nas -p 22"], 1, /ssh:\/\/me@nas:2222/],
  ]) {
    await refuses(home, ["connect", ...args], code, message);
  }
  assert.deepEqual(await tokens(home), []);
});
