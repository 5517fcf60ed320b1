// Finding the config file, and what is said about a wrong one.
import assert from "node:assert/strict";
import { existsSync, readFileSync, rmSync } from "node:fs";
import test from "node:test";
import { example, fixture, makeHome } from "./support/home.js";
import { connect } from "./support/peer.js";

const lab = `[plugins.lab]\npath = ${JSON.stringify(fixture("lab").path)}\n`;
const saying = (greeting) => `${lab}greeting = "${greeting}"\n`;
const greetingOf = async (home, options = [], env = {}) =>
  (await home.output([...options, "call", "greeting"], { env })).trim();

// The file, the line at fault, and what the message must hold.
const faults = {
  "an unknown key": ['# mine\n[policy]\napprovel = "never"\n', 3, /approvel.*"approval"/],
  "an unknown table": ['\n[polcy]\napproval = "never"\n', 2, /polcy.*"policy"/],
  "a key above its table": ['approval = "never"\n', 1, /approval.*under \[policy\]/],
  "a key below its place": ['[stdio]\nroots = ["/srv"]\n', 2, /roots.*top of the file/],
  "text without quotes": ["[policy]\napproval = never\n", 2, /quotes/],
  "curly quotes": ["[stdio]\nrole = “admin”\n", 2, /straight quotes/],
  "a variable in a path": ['roots = ["$HOME/work"]\n', 1, /roots.*"~\/"/],
  "a misspelt plugin that is turned off": ["[plugins.Processes]\nenabled = false\n", 1, /Processes.*"processes"/],
  "a wrong type": ['[policy]\n\npaused = "yes"\n', 3, /paused.*(boolean|true)/],
  "a wrong choice": ['[stdio]\nrole = "root"\n', 2, /role.*viewer/],
  "a wrong rule": ['[policy.tools]\nrun_command = "alow"\n', 2, /run_command.*allow/],
  "a wrong item": ['roots = [\n  "/srv",\n  5,\n]\n', 3, /roots/],
  "a bad address": ['[http]\nlisten = "localhost:99999"\n', 2, /listen/],
  "a syntax error": ['[policy]\napproval = "never\n', 2, /TOML/],
  "a key given twice": ["[policy]\npaused = true\npaused = false\n", 3, /paused/],
  "a prefix that clients refuse": [`${lab}prefix = "my.lab:"\n`, 3, /prefix/],
  "a key of endless depth": [`${"a.".repeat(200_000)}a = 1\n`, 1, /long/],
  "UTF-16": [Buffer.from("\ufeff[policy]\n", "utf16le"), 1, /UTF-8/],
};

for (const [title, [content, line, cause]] of Object.entries(faults)) {
  test(`${title} stops the start, with file and line`, async (t) => {
    const home = makeHome(t);
    home.write(home.configFile, content);
    const { code, stdout, stderr } = await home.run(["serve"]);
    assert.notEqual(code, 0);
    assert.equal(stdout, "");
    assert.ok(stderr.includes(`${home.configFile}:${line}:`), stderr);
    assert.match(stderr, cause);
    assert.ok(readFileSync(home.configFile).equals(Buffer.from(content)));
  });
}

for (const isolate of [false, true]) {
  test(`a plugin's own keys are checked in the same way${isolate ? " (isolated)" : ""}`, async (t) => {
    const echo = `[plugins.echo]\npath = ${JSON.stringify(example("echo").path)}\n`;
    for (const [table, key, cause] of [
      [lab, 'greting = "Hi"', /greting.*"greeting"/],
      [lab, 'fillers = "many"', /fillers.*integer/],
      [echo, "isolated = true", /isolated.*"isolate"/],
    ]) {
      const home = makeHome(t, `${table}isolate = ${isolate}\n${key}\n`);
      const { stderr } = await home.run(["serve"]);
      assert.ok(stderr.includes(`${home.configFile}:4:`), stderr);
      assert.match(stderr, cause);
    }
  });
}

test("--config comes before TOOLHOST_CONFIG, and that before the usual place", async (t) => {
  const home = makeHome(t, saying("home"));
  home.write("xdg/toolhost/config.toml", saying("xdg"));
  const xdg = { XDG_CONFIG_HOME: home.path("xdg") };
  const variable = { ...xdg, TOOLHOST_CONFIG: home.write("variable.toml", saying("variable")) };
  assert.equal(await greetingOf(home), "home");
  assert.equal(await greetingOf(home, [], xdg), "xdg");
  assert.equal(await greetingOf(home, [], variable), "variable");
  assert.equal(await greetingOf(home, ["--config", home.write("option.toml", saying("option"))], variable), "option");
});

test("no config file is needed, unless one was named", async (t) => {
  const home = makeHome(t);
  rmSync(home.configFile);
  assert.ok((await (await connect(home)).toolNames()).includes("run_command"));
  assert.equal(existsSync(home.configFile), false);
  const { code, stderr } = await home.run(["--config", "absent.toml", "serve"]);
  assert.notEqual(code, 0);
  assert.match(stderr, /absent\.toml/);
});

test("a file as people save and type it means the same", async (t) => {
  const text = `${saying("Grüß dich")}[stdio]\n\trole = " Viewer "  # mine`;
  const peer = await connect(makeHome(t, `\ufeff${text.replaceAll("\n", "\r\n")}`));
  assert.equal(await peer.text("greeting"), "Grüß dich");
  assert.equal((await peer.call("whoami")).structuredContent.role, "viewer");
});

test("paths start from the home folder with ~, and otherwise from the file", async (t) => {
  const home = makeHome(t, 'state_dir = "~/my state"\n[plugins.echo]\npath = "echo.so"\n');
  home.write(".config/toolhost/echo.so", readFileSync(example("echo").path));
  assert.equal(await home.output(["call", "echo", "message=hi"]), "hi\n");
  assert.deepEqual([existsSync(home.path("my state")), existsSync(home.stateDir)], [true, false]);
});

test("a rule that applies to no tool is pointed out", async (t) => {
  const peer = await connect(makeHome(t, '[policy.tools]\nrun_comand = "deny"\ncall_tool = "deny"\n'));
  await peer.server.printed(/config\.toml:3:.*call_tool.*no effect/);
  await peer.server.printed(/config\.toml:2:.*run_comand.*run_command/);
});
