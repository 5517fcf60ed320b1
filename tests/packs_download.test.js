// The download service, which the packs plugin lends to the others.
import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import path from "node:path";
import test from "node:test";
import { gzipSync } from "node:zlib";
import { fixture, makeHome } from "./support/home.js";
import { connect } from "./support/peer.js";
import { until } from "./support/wait.js";
import { serveWeb } from "./support/web.js";

test("downloads are cached and bounded", async (t) => {
  const home = makeHome(t, { plugins: { clerk: fixture("clerk") } });
  let count = 0;
  let hungUp = false;
  const web = await serveWeb(home, (request, response) => {
    const answers = {
      "/file": () => response.end(`copy ${++count}`),
      "/moved": () => response.writeHead(302, { location: "/file" }).end(),
      "/to-disk": () => response.writeHead(302, { location: `file://${home.configFile}` }).end(),
      "/bomb": () => response.writeHead(200, { "content-encoding": "gzip" }).end(gzipSync(Buffer.alloc(1e6))),
      "/silent": () => response.on("close", () => (hungUp = true)),
    };
    (answers[request.url] ?? (() => response.writeHead(404).end()))();
  });
  const peer = await connect(home);
  const fetched = async (name, more) => JSON.parse(await peer.text("fetch", { url: web.url + name, ...more }));
  const content = async (...request) => readFileSync((await fetched(...request)).path, "utf8");

  assert.equal(await content("/file"), "copy 1");
  assert.equal(await content("/file", { max_age_seconds: 3600 }), "copy 1");
  assert.equal(await content("/file"), "copy 2");
  assert.equal(await content("/moved"), "copy 3");

  assert.match(await peer.failure("fetch", { url: `${web.url}/bomb`, max_bytes: 5000 }), /larger than 5000 bytes/);
  assert.match(await peer.failure("fetch", { url: `${web.url}/to-disk` }), /"file" .*disabled/);
  assert.match(await peer.failure("fetch", { url: `file://${home.configFile}` }), /Only http and https/);
  const refusal = await peer.failure("fetch", { url: `${web.url.replace("//", "//me:hush@")}/none?key=hush` });
  assert.match(refusal, /404/);
  assert.doesNotMatch(refusal, /hush/);

  const id = peer.send("tools/call", { name: "fetch", arguments: { url: `${web.url}/silent` } });
  await until(() => web.requests.includes("/silent"));
  peer.cancel(id);
  await until(() => hungUp);

  web.stop();
  const offline = await fetched("/file");
  assert.equal(readFileSync(offline.path, "utf8"), "copy 2");
  assert.match(offline.stale, /Cannot download/);
  await until(() => readdirSync(path.dirname(offline.path)).length === 2);
});
