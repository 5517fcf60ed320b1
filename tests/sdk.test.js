// A plugin author's path: the installed SDK, the templates, the guide, and `plugin check`.
import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import path from "node:path";
import { test } from "node:test";
import { officialClient } from "./support/clients.js";
import { build, example, fixture, makeHome, root } from "./support/home.js";
import { textOf } from "./support/peer.js";
import { until } from "./support/wait.js";

const blocksOf = (markdown, language) =>
  [...markdown.matchAll(new RegExp("^```" + language + "\\n(.*?)^```", "gms"))].map((match) => match[1]);
const guide = readFileSync(path.join(root, "docs/plugins.md"), "utf8");

/** Runs a script with the machine's compilers, and with the toolhost of `bin` first on the PATH. */
function shell(home, script, { bin = build, env = {} } = {}) {
  const RUSTUP_HOME = process.env.RUSTUP_HOME ?? path.join(homedir(), ".rustup");
  const all = { PATH: `${bin}:${process.env.PATH}`, RUSTUP_HOME, ...env };
  return home.output(["-euc", script], { command: "bash", env: all });
}

async function install(home) {
  const prefix = home.path("a prefix");
  await shell(home, 'cmake --install "$BUILD" --prefix "$PREFIX"', { env: { BUILD: build, PREFIX: prefix } });
  return { prefix, bin: path.join(prefix, "bin") };
}

for (const language of ["cpp", "c", "rust"]) {
  test(`a new ${language} plugin builds, tests and loads with an installed toolhost`, async (t) => {
    const home = makeHome(t);
    const { bin } = await install(home);
    await shell(home, `toolhost plugin new "my work/Door-Bell" --lang ${language}`, { bin });
    const readme = readFileSync(home.path("my work/Door-Bell/README.md"), "utf8");
    await shell(home, `cd "my work/Door-Bell"; ${blocksOf(readme, "sh")[0]}`, { bin });

    home.configure(blocksOf(readme, "toml")[0]);
    assert.equal(await shell(home, "toolhost call door_bell_greet name=wörld", { bin }), "Hello, wörld.\n");
    const plugins = JSON.parse(await shell(home, "toolhost plugin list --json", { bin }));
    assert.deepEqual([...new Set(plugins.map((plugin) => plugin.error))], [undefined]);
    const file = plugins.find((plugin) => plugin.name === "door_bell").path;
    assert.match(await home.output(["plugin", "check", file]), /th_entry alone.*door_bell 0\.1\.0.*No problems/s);
  });
}

test("pkg-config builds a plugin in C and one in C++", async (t) => {
  const home = makeHome(t, { plugins: { c: { path: "../../c.so" }, echo: { path: "../../echo.so" } } });
  const env = { PKG_CONFIG_PATH: path.join(build, "sdk-prefix/lib/pkgconfig"), SDK: path.join(root, "sdk") };
  // -std=c++20 is the command of the released guide.
  const script = `cc -shared -fPIC "$SDK/templates/c/plugin.c" $(pkg-config --cflags toolhost) -o c.so
    c++ -std=c++20 -shared -fPIC "$SDK/examples/echo/echo.cpp" $(pkg-config --cflags --libs toolhost) -o echo.so`;
  await shell(home, script, { env });
  assert.equal(await home.output(["call", "my_plugin_greet", "name=C"]), "Hello, C.\n");
  assert.equal(await home.output(["call", "echo", "message=C++"]), "C++\n");
});

test("plugin new never overwrites, and refuses a name that would not build", async (t) => {
  const home = makeHome(t);
  home.write("mine/plugin.cpp", "precious");
  assert.match((await home.run(["plugin", "new", "mine"])).stderr, /exists already/);
  assert.equal(readFileSync(home.path("mine/plugin.cpp"), "utf8"), "precious");
  for (const name of ["1st", "a b", "a;b", "test"]) {
    assert.equal((await home.run(["plugin", "new", name])).code, 2, name);
    assert.ok(!existsSync(home.path(name)));
  }
});

test("the tutorial, followed to the letter, gives a connected client a new tool", async (t) => {
  const home = makeHome(t);
  const client = await officialClient(home);
  const [create, compile, enable] = blocksOf(guide, "sh");
  await shell(home, create);
  for (const code of blocksOf(guide, "cpp").slice(0, 2)) home.write(`demo/${code.match(/^\/\/ (\S+)/)[1]}`, code);
  assert.match(await shell(home, `cd demo\n${compile}${enable}`), /100% tests passed.*No problems.*\nababab\n$/s);

  await until(async () => (await client.listTools()).tools.some((tool) => tool.name === "repeat"));
  assert.equal(textOf(await client.callTool({ name: "repeat", arguments: { text: "ab" } })), "abab");
  const refused = await client.callTool({ name: "repeat", arguments: { text: "ab", times: 0 } });
  assert.match(textOf(refused), /times: expected an integer from 1 to 100, got 0\./);
});

test("the guide's other examples compile and run", async (t) => {
  const home = makeHome(t, { plugins: { guide: { path: "../../guide.so", greeting: "Hi" } } });
  const headers = [
    "plugin",
    "ask",
    "prompts",
    "resources",
    "secrets",
    "service",
    "services/exec",
    "store",
    "tasks",
    "route",
    "command",
  ];
  const source = `${headers.map((name) => `#include <toolhost/${name}.hpp>\n`).join("")}
    using namespace toolhost;
    TOOLHOST_PLUGIN(plugin, "guide", "1") { ${blocksOf(guide, "cpp").slice(2).join("\n")} }`;
  home.write("guide.cpp", source);
  const env = { PKG_CONFIG_PATH: path.join(build, "sdk-prefix/lib/pkgconfig") };
  await shell(home, "c++ -std=c++23 -shared -fPIC guide.cpp $(pkg-config --cflags --libs toolhost) -o guide.so", {
    env,
  });

  assert.match(await home.output(["plugin", "check", "guide.so"]), /No problems/);
  assert.equal(await home.output(["call", "divide", "dividend=1", "divisor=4"]), "value: 0.25\n");
  assert.match(await home.output(["call", "uptime"]), /^up /);
  assert.equal(await home.output(["note", "--topic", "swap"]), "About swap\n");
  await home.output(["secret", "set", "door_code"], { input: "4711" });
  await home.output(["call", "visit"]);
  assert.equal(await home.output(["call", "visit"]), "Hi, visitor 2\n");
});

test("plugin check reports what is wrong, and survives a plugin that crashes", async (t) => {
  const home = makeHome(t);
  const template = readFileSync(path.join(root, "sdk/templates/c/plugin.c"), "utf8");
  const check = async (from, to) => {
    assert.ok(template.includes(from));
    home.write("faulty.c", template.replace(from, to));
    await shell(home, 'cc -shared -fPIC -I "$INCLUDE" faulty.c -o faulty.so', {
      env: { INCLUDE: `${root}/sdk/include` },
    });
    const { code, stdout } = await home.run(["plugin", "check", "faulty.so"]);
    assert.equal(code, 1, stdout);
    return stdout;
  };
  const abort = "void (*signal(int, void (*)(int)))(int); signal(6, 0); __builtin_abort();"; // Past a sanitizer's handler.
  assert.match(await check("(void)instance;", abort), /PROBLEM.*killed by SIGABRT/);
  assert.match(await check("(void)instance;", "for (;;) {}"), /PROBLEM.*did not finish starting/);
  assert.match(await check("const th_plugin th_entry", "const th_plugin other"), /does not export th_entry/);
  assert.match(await check("my_plugin_greet", "GreetSomeone"), /GreetSomeone: The name must be snake_case/);
  assert.match(await check("Whom to greet", ""), /input\.name needs a description/);
  assert.match(await check("maxLength", "pattern"), /"pattern" is not supported/);
  assert.match(await check("effect", "efect"), /efect: unknown key\. Did you mean "effect"/);
  assert.match(await check("(void)instance;", "void missing(void); missing();"), /undefined symbol: missing/);

  assert.match((await home.run(["plugin", "check", fixture("future").path])).stdout, /ABI version \d+, and this/);
  home.write("short.so", readFileSync(example("echo").path).subarray(0, 20_000));
  assert.match((await home.run(["plugin", "check", "short.so"])).stdout, /cut short/);
  assert.match((await home.run(["plugin", "check", "faulty.c"])).stdout, /not a shared library/);
  assert.ok(!existsSync(home.stateDir), "a check leaves the owner's state alone");
});
