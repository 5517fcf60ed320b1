// Every name that a release has made public must still exist. public_surface_stacks.test.js has those that need Docker.
import { existsSync, globSync, readFileSync } from "node:fs";
import path from "node:path";
import test from "node:test";
import { readTools } from "../scripts/read_tools.js";
import { makeDeck } from "./support/deck.js";
import { build, makeHome, root } from "./support/home.js";
import { assertSurfaceKept, listDocumentKeys, listKeyPaths, queryStore } from "./support/public_surface.js";
import { populateState, publishSamplePack } from "./support/sample_state.js";

const pluginNames = globSync("*.so", { cwd: path.join(build, "plugins") }).map((file) => path.basename(file, ".so"));
const findCaptures = (text, pattern) => [...text.matchAll(pattern)].map((match) => match[1]);

/** The path of each property in a JSON Schema, and each value of its enums. */
function listSchemaNames(prefix, schema) {
  if (typeof schema !== "object" || schema === null) return [];
  const properties = Object.entries(schema.properties ?? {});
  return [
    ...(schema.enum ?? []).map((value) => `${prefix}=${value}`),
    ...properties.flatMap(([key, property]) => [`${prefix}.${key}`, ...listSchemaNames(`${prefix}.${key}`, property)]),
    ...listSchemaNames(`${prefix}[]`, schema.items),
    ...listSchemaNames(`${prefix}.*`, schema.additionalProperties),
  ];
}

/** The config keys below `table`, from the error that an unknown key in that table causes. */
async function listConfigKeys(home, table) {
  const probeTable = async (header) => {
    home.configure(`${header}\nunknown_probe = 1\n`);
    return (await home.run(["plugin", "list"])).stderr;
  };
  const tableName = table.join(".").replaceAll("*", "entry");
  let stderr = await probeTable(table.length > 0 ? `[${tableName}]` : "");
  if (stderr.includes(`${tableName}: expected an array`)) stderr = await probeTable(`[[${tableName}]]`);
  const isMapOfTables = stderr.includes("unknown_probe: expected an object");
  const keys = stderr.match(/unknown_probe: unknown key\..* The keys are: (.*)\./)?.[1].split(", ") ?? [];
  if (isMapOfTables) keys.push(...(table.join() === "plugins" ? pluginNames : ["*"]));

  const names = [];
  for (const key of keys) names.push([...table, key].join("."), ...(await listConfigKeys(home, [...table, key])));
  return names;
}

/** `command` with each of its options and subcommands, from --help. */
async function listCommandNames(home, command) {
  const help = await home.output([...command, "--help"]);
  const [usage, subcommands = ""] = help.split("\nSubcommands:\n");
  const name = ["toolhost", ...command].join(" ");
  const options = findCaptures(usage, /^ {2}(-\S+)/gm).flatMap((flags) => flags.split(","));
  const names = [name, ...options.map((option) => `${name} ${option}`)];
  for (const subcommand of findCaptures(subcommands, /^ {2}(\w+)/gm)) {
    names.push(...(await listCommandNames(home, [...command, subcommand])));
  }
  return names;
}

test("tools keep their arguments and reply fields", () => {
  const names = readTools(build).flatMap((tool) => [
    tool.name,
    ...listSchemaNames(`${tool.name} arguments`, tool.input_schema),
    ...listSchemaNames(`${tool.name} reply`, tool.output_schema),
  ]);
  assertSurfaceKept("tools", names);
});

test("the config keeps its keys", async (t) => {
  assertSurfaceKept("config", await listConfigKeys(makeHome(t), []));
});

test("the command line keeps its commands and options", async (t) => {
  const home = makeHome(t, { plugins: Object.fromEntries(pluginNames.map((name) => [name, {}])) });
  assertSurfaceKept("commands", await listCommandNames(home, []));
});

test("plugins keep their exported symbols, and the SDK its C names, documented headers and CMake targets", async (t) => {
  const home = makeHome(t);
  const names = [];
  for (const plugin of pluginNames) {
    const options = ["--dynamic", "--defined-only", "--just-symbols", path.join(build, "plugins", `${plugin}.so`)];
    const symbols = findCaptures(await home.output(options, { command: "nm" }), /^(\S+)$/gm);
    names.push(...symbols.map((symbol) => `${plugin}.so exports ${symbol}`));
  }

  const sdk = path.join(build, "sdk-prefix");
  const readFiles = (pattern, cwd) =>
    globSync(pattern, { cwd })
      .map((file) => readFileSync(path.join(cwd, file), "utf8"))
      .join("\n");
  const includeDirectory = path.join(sdk, "include/toolhost");
  for (const header of globSync("**/*.h", { cwd: includeDirectory })) {
    const declarations = readFiles(header, includeDirectory).replace(/\/\*.*?\*\//gs, "");
    const identifiers = findCaptures(declarations, /\b((?:th|TH)_\w+)/g);
    const members = findCaptures(declarations, /^ {2}\w[^(;\n]*?\(?\*?(\w+)[);]/gm);
    names.push(...[...identifiers, ...members].map((name) => `${header} ${name}`));
  }
  const documentedHeaders = findCaptures(readFiles("docs/**/*.md", root), /(?:`|<toolhost\/)([\w/]+\.hpp)[`>]/g);
  names.push(...documentedHeaders.filter((header) => existsSync(path.join(includeDirectory, header))));
  const cmakePackage = readFiles("lib/cmake/toolhost/*.cmake", sdk);
  names.push(...findCaptures(cmakePackage, /^(?:add_library|function)\(([\w:]+)/gm).map((name) => `cmake ${name}`));
  assertSurfaceKept("symbols", names);
});

test("documents, tokens and jobs keep their stored JSON keys", async (t) => {
  const home = makeDeck(t);
  const plugins = { buttons: { allow_execution: true }, admin: {}, console: {}, assistant: {}, host: {} };
  home.configure({ roots: [home.path("files")], plugins: { ...plugins, packs: await publishSamplePack(t) } });
  await populateState(home);
  await home.owner("delete_file", { path: home.write("files/deleted", "") });
  const { process_id } = await home.owner("run", { command: "sleep 600", wait_seconds: 0 });
  await home.owner("kill", { process_id });

  const tokens = queryStore(home, "SELECT access FROM tokens");
  const jobFiles = globSync(path.join(home.stateDir, "plugins/processes/**/*.json"));
  assertSurfaceKept("stored_keys", [
    ...listDocumentKeys(home),
    ...tokens.flatMap(({ access }) => listKeyPaths("token access", JSON.parse(access))),
    ...jobFiles.flatMap((file) => listKeyPaths(`job ${path.basename(file)} `, JSON.parse(readFileSync(file, "utf8")))),
  ]);
});
