// Usage: node client.js COMMAND...
// The official client starts a toolhost that has no config, and runs a command once it has been approved.
import assert from "node:assert/strict";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { ElicitRequestSchema } from "@modelcontextprotocol/sdk/types.js";

const [command, ...args] = process.argv.slice(2);
const client = new Client({ name: "proof", version: "1" }, { capabilities: { elicitation: {} } });
const questions = [];
client.setRequestHandler(ElicitRequestSchema, ({ params }) => {
  questions.push(params.message);
  return { action: "accept", content: { allow: "once" } };
});
await client.connect(new StdioClientTransport({ command, args, env: process.env }));
try {
  const { tools } = await client.listTools();
  const result = await client.callTool({ name: "run_command", arguments: { command: "id -un" } });
  assert.match(questions.join(), /id -un/);
  assert.equal(result.structuredContent?.stdout, "stranger\n");
  console.log(`${tools.length} tools listed; run_command asked, and then ran as the plain user`);
} finally {
  await client.close();
}
