// The whole road: the official client runs a real command, under a role and with a person's approval.
import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import test from "node:test";
import { officialClient } from "./support/clients.js";
import { makeHome } from "./support/home.js";
import { serveHttp } from "./support/http.js";
import { audit, awaitingApproval } from "./support/owner.js";
import { transports } from "./support/peer.js";

const commandIn = (home) => ({
  name: "run_command",
  arguments: { command: "echo ran >> runs; echo out; echo err >&2; exit 3", cwd: home.folder },
});

for (const transport of transports) {
  test(`a command waits for a person, then runs once, on ${transport}`, async (t) => {
    const home = makeHome(t);
    const endpoint = transport === "http" && {
      token: await home.createToken("laptop", "--role", "admin"),
      url: (await serveHttp(home)).url,
    };
    const client = await officialClient(home, { ...endpoint });
    const call = commandIn(home);
    // Listing first makes the client hold each result to the tool's output schema.
    assert.ok((await client.listTools()).tools.some((tool) => tool.name === "run_command"));

    const request = awaitingApproval(await client.callTool(call));
    assert.ok(request.command.includes(call.arguments.command));
    assert.equal(existsSync(home.path("runs")), false);

    assert.ok((await home.output(["approvals"])).includes(request.approval_id));
    await home.output(["approve", request.approval_id]);
    const { exit_code, stdout, stderr } = (await client.callTool(call)).structuredContent;
    assert.deepEqual({ exit_code, stdout, stderr }, { exit_code: 3, stdout: "out\n", stderr: "err\n" });

    awaitingApproval(await client.callTool(call));
    assert.equal(readFileSync(home.path("runs"), "utf8"), "ran\n");
    const runs = (await audit(home)).filter((row) => row.tool === "run_command" && row.exit_code === 3);
    assert.equal(runs.length, 1);
  });
}

test("a viewer's token neither sees nor runs a command", async (t) => {
  const home = makeHome(t, { policy: { approval: "never" } });
  const token = await home.createToken("guest", "--role", "viewer");
  const client = await officialClient(home, { token, url: (await serveHttp(home)).url });
  assert.ok(!(await client.listTools()).tools.some((tool) => tool.name === "run_command"));
  await assert.rejects(client.callTool(commandIn(home)), { code: -32602 });
  assert.equal(existsSync(home.path("runs")), false);
});
