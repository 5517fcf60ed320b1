// The official conformance suite, against sdk/examples/everything.
import assert from "node:assert/strict";
import path from "node:path";
import test from "node:test";
import { example, makeHome, root } from "./support/home.js";
import { serveHttp } from "./support/http.js";
import { HANDSHAKE, STATELESS } from "./support/peer.js";

const suite = path.join(root, "node_modules/.bin/conformance");

for (const version of [HANDSHAKE, STATELESS]) {
  for (const isolate of [false, true]) {
    const title = `every required scenario of ${version} passes, ${isolate ? "isolated" : "in-process"}`;
    test(title, async (t) => {
      const home = makeHome(t, {
        http: { auth: "none" }, // The suite sends no token.
        tools: { listing: "all" },
        plugins: { everything: example("everything", { isolate }) },
      });
      const { url } = await serveHttp(home);
      const args = [suite, "server", "--url", url, "--requirements", version];
      const { code, stdout, stderr } = await home.run(args, { command: process.execPath });
      assert.equal(code, 0, stdout + stderr);
      assert.match(stdout, /✓ tools-call-with-progress/);
    });
  }
}
