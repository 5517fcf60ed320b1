// Usage: node reference.js BUILD FILE
// Writes the tool reference, from what a toolhost with every shipped plugin says about its tools.
import { writeFileSync } from "node:fs";
import { readTools } from "./read_tools.js";

/** @import { Schema, Tool } from "./read_tools.js" */

const introduction = `# Tools

Every tool that comes with toolhost. \`./dev docs\` writes this page from their declarations, so change those instead.

Under each name stand the tool's [effect and least role](approvals.md#roles-and-effects), which a call's arguments can
raise. Required arguments are **bold**. \`toolhost tools NAME --json\` gives both schemas in full. The core's own two tools
are listed only when there are [too many others](clients.md#the-protocol).`;

/** Markdown that shows the text as it is, on one line. @param {string} text */
const plain = (text) =>
  text
    .split(/(`[^`]*`)/)
    .map((part, index) => (index % 2 ? part : part.replace(/[\\*<[]|(?<!\w)_|_(?!\w)/g, "\\$&")))
    .join("")
    .replace(/\s*\n\s*/g, " ");

/** @param {unknown} value */
const code = (value) => `\`${typeof value === "string" && value ? value : JSON.stringify(value)}\``;

/** @param {string[]} cells */
const row = (cells) => `| ${cells.map((cell) => cell.replaceAll("|", "\\|")).join(" | ")} |`;

/**
 * @param {Schema} schema
 * @returns {string}
 */
function takes({ type = "any", enum: choices, items, additionalProperties: values, minimum, maximum }) {
  if (choices) return choices.map(code).join(", ");
  if (items) return `list of ${takes(items)}`;
  if (typeof values === "object") return `map of ${takes(values)}`;
  const range = [minimum === undefined ? [] : `from ${minimum}`, maximum === undefined ? [] : `to ${maximum}`];
  return [type, ...range.flat()].join(" ");
}

/**
 * @param {Schema} schema
 * @param {string} prefix
 * @returns {string[]}
 */
function argumentRows({ properties = {}, required = [], items, additionalProperties: values }, prefix = "") {
  if (items) return argumentRows(items, `${prefix}[]`);
  if (typeof values === "object") return argumentRows(values, `${prefix}.*`);
  return Object.entries(properties).flatMap(([key, property]) => {
    const name = prefix ? `${prefix}.${key}` : key;
    const label = required.includes(key) ? `**${code(name)}**` : code(name);
    const preset = "default" in property ? code(property.default) : "";
    return [row([label, takes(property), preset, plain(property.description ?? "")]), ...argumentRows(property, name)];
  });
}

/** @param {Tool} tool */
function describe({ name, effect, role, description, input_schema: input, output_schema: output }) {
  const rows = argumentRows(input);
  const fields = Object.keys(output?.properties ?? {});
  return [
    `### ${name}`,
    `${effect ? `*${effect}, ${role}.* ` : ""}${plain(description)}`,
    rows.length ? ["| Argument | Takes | Default | Meaning |", "|---|---|---|---|", ...rows].join("\n") : [],
    fields.length ? `Gives ${fields.map(code).join(", ")}.` : [],
  ].flat();
}

const [build, file] = process.argv.slice(2);
const tools = readTools(build).sort((a, b) => (a.name < b.name ? -1 : 1));
const plugins = [...new Set(tools.map((tool) => tool.plugin))].sort();
/** @param {string} plugin */
const toolsOf = (plugin) => tools.filter((tool) => tool.plugin === plugin);

const index = plugins.map((plugin) => {
  const links = toolsOf(plugin).map(({ name }) => `[${name}](#${name})`);
  return row([`[${plugin}](#${plugin})`, links.join(", ")]);
});
const sections = plugins.flatMap((plugin) => [`## ${plugin}`, ...toolsOf(plugin).flatMap(describe)]);
const parts = [introduction, ["| Plugin | Tools |", "|---|---|", ...index].join("\n"), ...sections];
writeFileSync(file, `${parts.join("\n\n")}\n`);
