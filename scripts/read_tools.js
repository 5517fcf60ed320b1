// Asks a toolhost with every shipped plugin for the declarations of its tools.
import { execFileSync } from "node:child_process";
import { mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";

/**
 * @typedef {object} Schema
 * @property {string} [type]
 * @property {string} [description]
 * @property {Record<string, Schema>} [properties]
 * @property {string[]} [required]
 * @property {Schema} [items]
 * @property {Schema | boolean} [additionalProperties]
 * @property {unknown[]} [enum]
 * @property {unknown} [default]
 * @property {number} [minimum]
 * @property {number} [maximum]
 *
 * @typedef {object} Tool
 * @property {string} name
 * @property {string} plugin
 * @property {string} description
 * @property {string} [effect]
 * @property {string} [role]
 * @property {Schema} input_schema
 * @property {Schema | null} [output_schema]
 */

/**
 * @param {string} build
 * @returns {Tool[]}
 */
export function readTools(build) {
  const home = mkdtempSync(path.join(tmpdir(), "toolhost-"));
  const env = { HOME: home, TOOLHOST_CONFIG: path.join(home, "config.toml"), TOOLHOST_AGENTS_WITHIN: home };
  /** @param {string[]} args @param {string} [input] */
  const run = (args, input) =>
    execFileSync(path.join(build, "toolhost"), args, { env, input, encoding: "utf8", maxBuffer: Infinity });
  try {
    const files = readdirSync(path.join(build, "plugins")).filter((file) => file.endsWith(".so"));
    const tables = files.map((file) => `[plugins.${path.basename(file, ".so")}]\n`);
    writeFileSync(env.TOOLHOST_CONFIG, `log_level = "warning"\n${tables.join("")}`);
    for (const { name, error } of JSON.parse(run(["plugin", "list", "--json"]))) {
      if (error) throw new Error(`The plugin ${name} does not load: ${error}`);
    }
    /** @type {Tool[]} */
    const tools = JSON.parse(run(["tools", "--json"]));

    const hello = { protocolVersion: "2025-11-25", capabilities: {}, clientInfo: { name: "docs", version: "1" } };
    const requests = [{ method: "initialize", params: hello }, { method: "tools/list" }];
    const input = requests.map((request, id) => `${JSON.stringify({ jsonrpc: "2.0", id, ...request })}\n`).join("");
    const messages = run(["serve"], input).trim().split("\n");
    const listed = messages.map((line) => JSON.parse(line)).find(({ id }) => id === 1).result.tools;
    for (const { name, description, inputSchema, outputSchema } of listed) {
      if (tools.some((tool) => tool.name === name)) continue;
      tools.push({ name, plugin: "core", description, input_schema: inputSchema, output_schema: outputSchema });
    }
    return tools;
  } finally {
    rmSync(home, { recursive: true });
  }
}
