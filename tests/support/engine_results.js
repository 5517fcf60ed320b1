// Holds the results of the containers plugin to their schemas, and sees that no tool goes without a result.
import assert from "node:assert/strict";
import { test } from "node:test";
import Ajv2020 from "ajv/dist/2020.js";

const ajv = new Ajv2020();
const finished = new Set();
let schemas;

async function readSchemas(home) {
  const tools = JSON.parse(await home.output(["tools", "--json"])).filter(({ plugin }) => plugin === "containers");
  return new Map(tools.map(({ name, output_schema }) => [name, output_schema]));
}

/** `result` may be a reply's structured content, or the last line of a job. */
export async function checkResult(home, tool, result) {
  const known = await (schemas ??= readSchemas(home));
  if (!known.has(tool)) return;
  assert.ok(known.get(tool), `${tool} has no output schema`);
  assert.ok(ajv.validate(known.get(tool), result), `${tool}: ${ajv.errorsText()} in ${JSON.stringify(result)}`);
  if (!result.process_id) finished.add(tool);
}

function areaOf(tool) {
  if (tool.includes("swarm")) return "swarm";
  return /_apps?$|^(plan|show|update|rollback)_stack$/.test(tool) ? "stacks" : "engine";
}

/** The last test of the one file that covers an area. */
export function testEveryToolRan(area, options) {
  test(`each tool of the area "${area}" has given a result`, options, async () => {
    const tools = [...(await schemas).keys()].filter((tool) => areaOf(tool) === area);
    assert.ok(tools.length > 0);
    assert.deepEqual(
      tools.filter((tool) => !finished.has(tool)),
      [],
    );
  });
}
