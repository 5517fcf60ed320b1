// Who gets in over HTTP, and the bounds on what they send.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import test from "node:test";
import { makeHome } from "./support/home.js";
import { bearer, openSocket, post, serveHttp } from "./support/http.js";
import { makeLab } from "./support/lab.js";
import { stateFilesHolding } from "./support/owner.js";
import { connect, HANDSHAKE, rpc } from "./support/peer.js";

const hello = rpc(1, "initialize", {
  protocolVersion: HANDSHAKE,
  capabilities: {},
  clientInfo: { name: "tests", version: "1" },
});
const statusOf = async (url, headers) => (await post(url, hello, headers)).status;
const open = { http: { auth: "none" } };
const head = (url) => `POST /mcp HTTP/1.1\r\nHost: ${new URL(url).host}\r\nContent-Type: application/json\r\n`;

test("both paths need a token, in the header", async (t) => {
  const home = makeHome(t);
  const token = await home.createToken("laptop");
  const server = await serveHttp(home);
  for (const url of [server.url, new URL("/api/mcp", server.url).href]) {
    assert.equal(await statusOf(url, bearer(token)), 200);
    assert.equal(await statusOf(url, { authorization: `bearer ${token}` }), 200);
    for (const headers of [{}, bearer(`${token}x`), bearer(token.slice(0, -1)), { authorization: "Bearer" }]) {
      const refusal = await post(url, hello, headers);
      assert.equal(refusal.status, 401);
      assert.match(refusal.headers["www-authenticate"], /^Bearer/);
    }
    assert.equal(await statusOf(`${url}?access_token=${token}`), 401);
    for (const method of ["GET", "DELETE"]) assert.equal((await post(url, "", {}, { method })).status, 401);
  }
  assert.equal(await statusOf(new URL("/other", server.url).href, bearer(token)), 404);
  assert.deepEqual(stateFilesHolding(home, token), []);
  assert.ok(!server.stderr.includes(token));
});

test("creating, regenerating and revoking a token act at once", async (t) => {
  const home = makeHome(t);
  const server = await serveHttp(home);
  const first = await home.createToken("laptop");
  const peer = await connect(home, { server, token: first });
  const second = (await home.output(["token", "regenerate", "laptop"])).trim();
  assert.equal((await post(server.url, rpc(2, "ping"), peer.headers())).status, 401);
  assert.equal(await statusOf(server.url, bearer(second)), 200);
  await home.output(["token", "revoke", "laptop"]);
  assert.equal(await statusOf(server.url, bearer(second)), 401);
});

test("without tokens, callers get the configured role", async (t) => {
  for (const [http, role] of [
    [{}, "viewer"],
    [{ role: "operator" }, "operator"],
  ]) {
    const peer = await connect(makeLab(t, { http: { auth: "none", ...http } }), {
      transport: "http",
      token: undefined,
    });
    assert.equal((await peer.call("whoami")).structuredContent.role, role);
  }
});

test("serving without tokens is refused beyond loopback", async (t) => {
  const { code, stderr } = await makeHome(t, { http: { auth: "none", listen: "0.0.0.0:0" } }).run(["serve", "--http"]);
  assert.notEqual(code, 0);
  assert.match(stderr, /loopback/);
});

test("a port that is taken is named", async (t) => {
  const { host } = new URL((await serveHttp(makeHome(t))).url);
  const { code, stderr } = await makeHome(t, { http: { listen: host } }).run(["serve", "--http"]);
  assert.notEqual(code, 0);
  assert.ok(stderr.includes(host), stderr);
});

test("Host and Origin must be local or allowed", async (t) => {
  const allowed = { allowed_hosts: ["tools.example"], allowed_origins: ["https://app.example"] };
  const { url } = await serveHttp(makeHome(t, { http: { auth: "none", ...allowed } }));
  const { port, origin: own } = new URL(url);
  for (const host of [
    `localhost:${port}`,
    `127.0.0.1:${port}`,
    `[::1]:${port}`,
    "tools.example",
    `TOOLS.example:${port}`,
  ]) {
    assert.equal(await statusOf(url, { host }), 200, host);
  }
  for (const host of [
    "other.example",
    `localhost.other.example:${port}`,
    "127.0.0.1.other.example",
    "xtools.example",
  ]) {
    assert.equal(await statusOf(url, { host }), 403, host);
    assert.equal(await statusOf(url, { host, origin: `http://${host}` }), 403, host);
  }
  for (const origin of [own, "https://app.example"]) assert.equal(await statusOf(url, { origin }), 200, origin);
  for (const origin of ["https://other.example", "http://app.example", "https://app.example.other.example", "null"]) {
    assert.equal(await statusOf(url, { origin }), 403, origin);
  }
});

test("TLS serves the same, and nothing in the clear", async (t) => {
  const home = makeHome(t);
  const request =
    "req -x509 -newkey ed25519 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1 -keyout key -out cert";
  await home.output(request.split(" "), { command: "openssl" });
  home.configure({ http: { tls: { certificate: home.path("cert"), key: home.path("key") } } });
  const token = await home.createToken("laptop");
  const { url } = await serveHttp(home);
  assert.match(url, /^https:/);
  await assert.rejects(post(url.replace("https", "http"), hello, bearer(token)));
  const trusting = { ca: readFileSync(home.path("cert")) };
  assert.equal((await post(url, hello, bearer(token), trusting)).reply.result.serverInfo.name, "toolhost");
  assert.equal((await post(url, hello, {}, trusting)).status, 401);

  home.configure({ http: { tls: { certificate: home.path("absent"), key: home.path("key") } } });
  const { code, stderr } = await home.run(["serve", "--http"]);
  assert.notEqual(code, 0);
  assert.ok(stderr.includes(home.path("absent")), stderr);
});

test("requests past a bound are refused before they end", async (t) => {
  const home = makeHome(t, open);
  const { url } = await serveHttp(home);
  const chunk = `100000\r\n${"x".repeat(0x100000)}\r\n`;
  const requests = {
    "a body that is declared too large": [`Content-Length: ${16 * 1024 * 1024 + 1}\r\n\r\n`, /^HTTP\/1.1 413/],
    "chunks without end": [`Transfer-Encoding: chunked\r\n\r\n${chunk.repeat(17)}`, /^HTTP\/1.1 413/],
    "a header without end": [`X-Long: ${"x".repeat(200_000)}`, /^HTTP\/1.1 4(00|31)/],
    "headers without end": ["X-More: x\r\n".repeat(20_000), /^HTTP\/1.1 4(00|31)/],
    "a compressed body": ["Content-Encoding: gzip\r\nContent-Length: 100\r\n\r\n", /^HTTP\/1.1 4(00|15)/],
    "a negative length": ["Content-Length: -1\r\n\r\n", /^HTTP\/1.1 400/],
    "two versions": [
      "MCP-Protocol-Version: 1\r\nMCP-Protocol-Version: 2\r\nContent-Length: 2\r\n\r\n",
      /repeats a header/,
    ],
    "two lengths": ["Content-Length: 2\r\nContent-Length: 3\r\n\r\n{} ", /^HTTP\/1.1 400/],
  };
  for (const [title, [rest, status]] of Object.entries(requests)) {
    await t.test(title, async () => {
      const socket = await openSocket(home, url);
      socket.write(head(url) + rest);
      assert.match(await socket.closed(), status);
      assert.equal(await statusOf(url), 200);
    });
  }
});

test("a request line past its limit is told so", async (t) => {
  const { url } = await serveHttp(makeHome(t, open));
  const { status, reply } = await post(`${url}?${"x".repeat(9000)}`, hello);
  assert.deepEqual([status, reply.error.message], [414, "The request line is longer than 8 KB."]);
});

test("a body may come in chunks, and requests back to back", async (t) => {
  const home = makeHome(t, open);
  const { url } = await serveHttp(home);
  const body = JSON.stringify(hello);
  const chunks = [body.slice(0, 9), body.slice(9), ""].map((part) => `${part.length.toString(16)}\r\n${part}\r\n`);
  const socket = await openSocket(home, url);
  socket.write(
    `${head(url)}Transfer-Encoding: chunked\r\n\r\n${chunks.join("")}` +
      `${head(url)}Connection: close\r\nContent-Length: ${body.length}\r\n\r\n${body}`,
  );
  assert.equal((await socket.closed()).match(/"serverInfo"/g).length, 2);
});

test("slow clients hold up nobody, and are dropped", async (t) => {
  const home = makeHome(t, open);
  const { url } = await serveHttp(home);
  const starts = [head(url), `${head(url)}Content-Length: 100000\r\n\r\n{`];
  const slow = await Promise.all(Array.from({ length: 100 }, () => openSocket(home, url)));
  slow.forEach((socket, i) => socket.write(starts[i % 2]));
  const drip = setInterval(() => slow.forEach((socket) => socket.write("x")), 500);
  t.after(() => clearInterval(drip));
  assert.equal(await statusOf(url), 200);
  await Promise.all(slow.map((socket) => socket.closed()));
});
