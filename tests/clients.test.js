// The official clients: TypeScript 1.x and 2.x, the Inspector's command line, and Python.
import assert from "node:assert/strict";
import path from "node:path";
import test from "node:test";
import { ElicitRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import { officialClient } from "./support/clients.js";
import { example, makeHome, root, toolhost } from "./support/home.js";
import { serveHttp } from "./support/http.js";
import { HANDSHAKE, STATELESS, textOf, transports } from "./support/peer.js";

const config = { tools: { listing: "all" }, plugins: { everything: example("everything") } };
const rectangle = { width: 2, height: 3 };
const measures = { area: 6, perimeter: 10 };

async function endpoint(home, transport) {
  if (transport === "stdio") return {};
  return { token: await home.createToken("client", "--role", "admin"), url: (await serveHttp(home)).url };
}

const typeScriptClients = [
  { label: "1.x", major: 1 },
  { label: "2.x", major: 2, speaks: HANDSHAKE },
  { label: "2.x, negotiating", major: 2, speaks: STATELESS, versionNegotiation: { mode: "auto" } },
  { label: "2.x, pinned", major: 2, speaks: STATELESS, versionNegotiation: { mode: { pin: STATELESS } } },
];

for (const transport of transports) {
  for (const { label, speaks, ...options } of typeScriptClients) {
    test(`the TypeScript client ${label} on ${transport}`, async (t) => {
      const home = makeHome(t, config);
      const capabilities = { elicitation: {} };
      const client = await officialClient(home, { ...options, ...(await endpoint(home, transport)), capabilities });
      client.setRequestHandler(options.major === 1 ? ElicitRequestSchema : "elicitation/create", () => ({
        action: "accept",
        content: { name: "Ada" },
      }));

      if (speaks) assert.equal(client.getNegotiatedProtocolVersion(), speaks);
      assert.ok((await client.listTools()).tools.some((tool) => tool.name === "test_structured_content"));
      const result = await client.callTool({ name: "test_structured_content", arguments: rectangle });
      assert.deepEqual(result.structuredContent, measures);
      assert.equal(textOf(await client.callTool({ name: "test_input_required_result_elicitation" })), "Hello, Ada!");
      assert.equal((await client.callTool({ name: "test_structured_content", arguments: {} })).isError, true);
      assert.equal((await client.readResource({ uri: "test://template/7/data" })).contents[0].text, '{"id":"7"}');
      const prompt = await client.getPrompt({ name: "test_simple_prompt" });
      assert.equal(prompt.messages[0].content.text, "Tell me a short story.");
    });
  }

  for (const era of ["legacy", "modern"]) {
    test(`the Inspector on ${transport}, ${era}`, async (t) => {
      const home = makeHome(t, config);
      const { url, token } = await endpoint(home, transport);
      const target = url ? [url, "--header", `Authorization: Bearer ${token}`] : [toolhost, "serve"];
      const inspector = [path.join(root, "node_modules/.bin/mcp-inspector"), "--cli", ...target, "--protocol-era", era];
      const inspect = async (...args) =>
        JSON.parse(await home.output([...inspector, "--method", ...args], { command: process.execPath }));

      const { tools } = await inspect("tools/list", "--strict");
      assert.ok(tools.some((tool) => tool.name === "run_command"));
      const call = ["--tool-name", "test_structured_content", "--tool-arg", "width=2", "--tool-arg", "height=3"];
      assert.deepEqual((await inspect("tools/call", ...call)).structuredContent, measures);
    });
  }

  const python = process.env.TOOLHOST_TEST_PYTHON;
  const noPython = !python && "needs Python's mcp; ./dev test installs it if micromamba is there";
  test(`the Python client on ${transport}`, { skip: noPython }, async (t) => {
    const home = makeHome(t, config);
    const { url, token } = await endpoint(home, transport);
    const args = [path.join(root, "tests/support/python_client.py"), transport, ...(url ? [url, token] : [toolhost])];
    const { tools, ...seen } = JSON.parse(await home.output(args, { command: python }));
    assert.ok(tools.includes("run_command"));
    assert.deepEqual(seen, {
      server: "toolhost",
      measures,
      greeting: "Hello, Ada!",
      resource: "This text never changes.",
    });
  });
}
