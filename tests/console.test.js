// The console's server side: the way in, users, sessions, the feed and the guards around them.
import assert from "node:assert/strict";
import test from "node:test";
import { gunzipSync } from "node:zlib";
import { password, serveConsole, Visitor } from "./support/console.js";
import { makeDeck } from "./support/deck.js";
import { makeHome } from "./support/home.js";
import { bearer, openRequest, serveHttp } from "./support/http.js";
import { makeLab } from "./support/lab.js";
import { alterStore, audit, awaitingApproval, stateFilesHolding } from "./support/owner.js";
import { connect, textOf } from "./support/peer.js";
import { isRunning } from "./support/program.js";
import { until } from "./support/wait.js";

const codeOf = (link) => link.trim().split("/").at(-1);
const get = (url, headers) => openRequest(url, { method: "GET", headers });
const bodyOf = async (response) => Buffer.concat(await response.toArray());
const statusOf = async (visitor, ...request) => (await visitor.send(...request)).status;
const waitingIn = (news) => news.approvals?.filter(({ state }) => state === "waiting") ?? [];
const nextCard = async (feed) => waitingIn(await feed.until((news) => waitingIn(news).length > 0))[0];

async function start(t, config = {}) {
  const home = makeLab(t, { ...config, plugins: { console: {} } });
  const site = await serveConsole(home);
  return { home, site, admin: await site.signIn() };
}

async function addAndSignIn(admin, name, role, origin = admin.origin) {
  await admin.json("user", { change: "create", name, role, password });
  const visitor = new Visitor(origin);
  assert.equal((await visitor.signIn({ name, password })).status, 200);
  return visitor;
}

test("toolhost console turns the plugin on, starts a server and signs in a first admin, once", async (t) => {
  const home = makeHome(t);
  const first = await home.run(["console"]);
  const pid = Number(first.stderr.match(/`kill (\d+)`/)?.[1]);
  assert.ok(pid, first.stderr);
  home.defer(() => process.kill(pid) && until(() => !isRunning(pid)));
  assert.match(first.stderr, /has been turned on, by a stored setting/);
  assert.match(first.stdout, /^http:\/\/127\.0\.0\.1:\d+\/console\/#\/sign-in\/[0-9a-f]{40}\n$/);
  const link = codeOf(first.stdout);
  assert.deepEqual(stateFilesHolding(home, link), []);

  const { origin } = new URL(first.stdout);
  const racers = Array.from({ length: 4 }, () => new Visitor(origin));
  const outcomes = await Promise.all(racers.map((racer) => racer.signIn({ link })));
  assert.deepEqual(outcomes.map(({ status }) => status).sort(), [200, 403, 403, 403]);
  const session = await racers.find(({ headers }) => headers.cookie).json("session");
  assert.deepEqual([session.name, session.role, session.needs_password], ["admin", "admin", false]);

  const second = await home.run(["console"]);
  assert.doesNotMatch(second.stderr, /turned on|started/);
  await alterStore(
    home,
    "UPDATE documents SET value = json_set(value, '$.users[0].links[0].expires', 1) WHERE key = 'accounts'",
  );
  assert.match((await new Visitor(origin).signIn({ link: codeOf(second.stdout) })).json.error, /expired/);

  // As if the link had been made while the clock was a year ahead.
  const third = await home.run(["console"]);
  const nextYear = Math.round(Date.now() / 1000) + 365 * 86400;
  await alterStore(
    home,
    `UPDATE documents SET value = json_set(value, '$.users[0].links[0].expires', ${nextYear}) WHERE key = 'accounts'`,
  );
  assert.match((await new Visitor(origin).signIn({ link: codeOf(third.stdout) })).json.error, /expired/);
});

test("toolhost console reaches a running server, but not past the config file or for a stranger", async (t) => {
  const home = makeHome(t);
  const { origin } = new URL((await serveHttp(home)).url);
  assert.equal((await get(`${origin}/console/`)).statusCode, 404);
  assert.match((await home.run(["console", "--user", "ada"])).stderr, /no console user "ada"/);
  assert.ok((await home.output(["console"])).startsWith(origin));
  await until(async () => (await get(`${origin}/console/`)).statusCode === 200);

  home.configure({ plugins: { console: { enabled: false } } });
  const refused = await home.run(["console"]);
  assert.deepEqual([refused.code, refused.stdout], [1, ""]);
  assert.match(refused.stderr, /config\.toml:\d+ sets it/);
});

test("the page is served under a strict policy, and its first load is small", async (t) => {
  const { origin } = await serveConsole(makeHome(t, { plugins: { console: {} } }));
  assert.equal((await get(`${origin}/`)).headers.location, "/console/");
  const page = await get(`${origin}/console/`);
  const html = String(await bodyOf(page));
  const policy = page.headers["content-security-policy"];
  assert.match(policy, /^default-src 'none'; script-src 'self';.*frame-ancestors 'none'/);
  assert.doesNotMatch(policy, /unsafe/);
  assert.ok(html.includes(`nonce="${policy.match(/nonce-(\w+)/)[1]}"`));
  assert.notEqual((await get(`${origin}/console/`)).headers["content-security-policy"], policy);

  let bytes = html.length;
  for (const [, name] of html.matchAll(/"(assets\/[^"]+)"/g)) {
    const packed = await bodyOf(await get(`${origin}/console/${name}`, { "accept-encoding": "gzip" }));
    assert.deepEqual(gunzipSync(packed), await bodyOf(await get(`${origin}/console/${name}`)));
    bytes += packed.length;
  }
  assert.ok(bytes > 10_000 && bytes < 100_000, `${bytes} bytes, before the first page's own`);
  assert.match(String(await bodyOf(await get(`${origin}/console/licences.txt`))), /== preact ==\n\n.*MIT/);
  for (const path of ["index.html", "assets/", "..%2f..%2fetc/passwd", "api/nothing"]) {
    assert.equal((await get(`${origin}/console/${path}`)).statusCode, 404, path);
  }
});

test("only a whole session, from the console's own page, opens the API", async (t) => {
  const { home, site, admin } = await start(t, { http: { auth: "none", role: "admin" } });
  const { cookie, "x-console-key": key } = admin.headers;
  const token = await home.createToken("root", "--role", "admin");
  const reads = ["session", "tools", "feed", "settings", "tokens", "users"];
  const writes = ["call", "answer", "password", "audit", "audit-csv", "setting", "token", "user"];
  for (const headers of [{}, bearer(token), { cookie }, { "x-console-key": key }, { cookie, "x-console-key": token }]) {
    const stranger = new Visitor(site.origin);
    for (const path of reads) assert.equal(await statusOf(stranger, path, undefined, { headers }), 401, path);
    for (const path of writes) assert.equal(await statusOf(stranger, path, {}, { headers }), 401, path);
  }
  const pause = { key: "policy.paused", value: true };
  assert.equal(await statusOf(admin, "setting", pause, { headers: { "sec-fetch-site": "same-site" } }), 403);
  assert.equal(await statusOf(admin, "setting", pause, { headers: { "content-type": "text/plain" } }), 415);
  assert.equal(await statusOf(admin, "setting"), 405);
  for (const body of ["{", "[]", '{"key": 1}']) assert.equal(await statusOf(admin, "setting", body), 400, body);
  assert.equal((await admin.json("session")).paused, false);
  for (const secret of [cookie.split("=")[1], key]) assert.deepEqual(stateFilesHolding(home, secret), []);

  const operator = await addAndSignIn(admin, "otto", "operator");
  for (const path of reads.slice(3)) assert.equal(await statusOf(operator, path), 403, path);
  for (const path of writes.slice(3)) assert.equal(await statusOf(operator, path, {}), 403, path);
  assert.equal((await operator.call("destroy", { text: "no" })).isError, true);
  assert.equal(await statusOf(operator, "call", { name: "look", tag: "chat:1" }), 400);

  assert.match((await admin.send("sign-out", {})).headers["set-cookie"][0], /Max-Age=0/);
  assert.equal(await statusOf(admin, "session"), 401);
});

test("the cookie is HttpOnly and SameSite, and Secure over TLS", async (t) => {
  const home = makeHome(t, { plugins: { console: {} } });
  const cookieFrom = async ({ origin, link, server }) => {
    const { headers } = await new Visitor(origin, { rejectUnauthorized: false }).signIn({ link: codeOf(await link()) });
    await server.stop();
    return headers["set-cookie"][0];
  };
  assert.match(await cookieFrom(await serveConsole(home)), /; Path=\/console; .*; HttpOnly; SameSite=Strict$/);
  const tls = { certificate: home.path("cert.pem"), key: home.path("key.pem") };
  const make = "req -x509 -newkey ed25519 -nodes -subj /CN=localhost -out cert.pem -keyout key.pem";
  await home.output(make.split(" "), { command: "openssl" });
  home.configure({ plugins: { console: {} }, http: { tls } });
  assert.match(await cookieFrom(await serveConsole(home)), /; HttpOnly; SameSite=Strict; Secure$/);
});

test("wrong passwords are limited by name and by address, and tell nothing about who exists", async (t) => {
  const { home, site, admin } = await start(t);
  await addAndSignIn(admin, " Ada ", "viewer");
  assert.ok(stateFilesHolding(home, "$argon2id$").length > 0);
  assert.deepEqual(stateFilesHolding(home, password), []);
  const guess = (name, typed, localAddress) =>
    new Visitor(site.origin, { localAddress }).signIn({ name, password: typed });
  const burst = async (names, address) =>
    (await Promise.all(names.map((name) => guess(name, "not the password", address))))
      .map(({ status }) => status)
      .sort();

  const answers = await Promise.all(["ada", "nobody", "admin"].map((name) => guess(name, "")));
  assert.equal(new Set(answers.map(({ status, text }) => status + text)).size, 1);
  for (const name of ["ADA", "nobody"])
    assert.deepEqual(await burst(Array(6).fill(name)), [403, 403, 403, 403, 429, 429]);
  assert.match((await guess("ada", password, "127.0.0.2")).json.error, /Try again in \d+ seconds/);
  await site.signIn("ada"); // A link is the way past someone else's guesses.

  let tried = 0;
  while ((await guess(`name${tried}`, "not the password")).status === 403) tried++;
  assert.ok(tried >= 9 && tried < 15, `${tried} more names were tried`);
  assert.equal((await guess("other", "not the password", "127.0.0.2")).status, 403);
  const refusals = (await audit(home)).filter(({ outcome }) => outcome === "refused");
  assert.deepEqual(
    new Set(refusals.map(({ caller }) => caller)),
    new Set(["user:ada", "user:admin", "http:anonymous"]),
  );
});

test("a new password ends the other sessions, and a link is the way back after a lost one", async (t) => {
  const { site, admin } = await start(t);
  const ada = await addAndSignIn(admin, "ada", "viewer");
  assert.equal(await statusOf(ada, "password", { present: "wrong", password: "a new password" }), 403);
  assert.match((await ada.send("password", { present: password, password: "short" })).json.error, /from 10 to 1024/);
  const feed = await ada.events("feed");
  const unused = codeOf(await site.link("ada"));

  const recovered = await site.signIn("ada");
  await recovered.json("password", { password: "a new password" });
  assert.equal(await feed.until(() => false), undefined);
  assert.equal(await statusOf(ada, "session"), 401);
  assert.equal((await recovered.json("session")).needs_password, true);
  assert.equal((await ada.signIn({ link: unused })).status, 403);
  assert.equal((await ada.signIn({ name: "ada", password })).status, 403);
  assert.equal((await ada.signIn({ name: "ada", password: "a new password" })).status, 200);
});

test("a change of role, or removal, acts at once: on streams, waiting calls and standing approvals", async (t) => {
  const { home, admin } = await start(t);
  const ada = await addAndSignIn(admin, "ada", "admin");
  const feed = await ada.events("feed");
  const allowed = ada.call("destroy", { text: "allowed" }, "page:1");
  const card = await nextCard(feed);
  assert.deepEqual([card.caller, card.tag], ["user:ada", "page:1"]);
  await ada.json("answer", { id: card.id, answer: "always" });
  assert.ok(!(await allowed).isError);

  const pending = ada.send("call", { name: "destroy", arguments: { text: "pending" } });
  await feed.until((news) => waitingIn(news).some(({ command }) => command.includes("pending")));
  await home.output(["call", "update_console_user", "name=ada", "role=viewer"]);
  assert.equal(await feed.until(() => false), undefined);
  assert.match((await pending).text, /cancelled/);
  assert.equal((await ada.json("session")).role, "viewer");

  await home.output(["call", "delete_console_user", "name=ada"]);
  assert.equal(await statusOf(ada, "session"), 401);
  assert.deepEqual(JSON.parse(await home.output(["approvals", "--json"])), []);
  assert.deepEqual(home.journal(), ["allowed"]);
});

test("a later user of a removed one's name cannot read their jobs", async (t) => {
  const { home, admin } = await start(t);
  const first = await addAndSignIn(admin, "ada", "admin");
  const feed = await first.events("feed");
  const started = first.call("run", { command: "echo private", name: "hers" });
  await first.json("answer", { id: (await nextCard(feed)).id, answer: "once" });
  assert.ok(!(await started).isError);
  await home.output(["call", "update_console_user", "name=ada", "role=viewer"]);
  await until(async () => textOf(await first.call("read", { process_id: "hers" })).includes("private"));

  await home.output(["call", "delete_console_user", "name=ada"]);
  const second = await addAndSignIn(admin, "ada", "viewer");
  const refused = await second.call("read", { process_id: "hers" });
  assert.ok(refused.isError);
  assert.doesNotMatch(textOf(refused), /private/);
  assert.ok(JSON.parse(await home.output(["audit", "--json"])).some(({ caller }) => caller === "user:ada#2"));
});

test("the last admin stays, even when two processes race", async (t) => {
  const { home } = await start(t);
  const call = (...words) => home.run(["call", ...words]);
  assert.match((await call("delete_console_user", "name=admin")).stderr, /last admin/);
  assert.match((await call("update_console_user", "name=admin", "role=operator")).stderr, /last admin/);
  for (const name of ["owner", "a b", "é", "", "x".repeat(33), "ADMIN"]) {
    assert.equal((await call("create_console_user", `name=${name}`)).code, 1, name);
  }

  home.setUp({ policy: { approval: "never" }, plugins: { console: {} } });
  const peers = await Promise.all([connect(home), connect(home)]);
  const admins = async () =>
    (await peers[0].call("list_console_users")).structuredContent.users.filter(({ role }) => role === "admin");
  for (let round = 0; round < 8; round++) {
    await call("create_console_user", `name=rival${round}`, "role=admin");
    const [one, other] = await admins();
    const outcomes = await Promise.all([
      peers[0].call("delete_console_user", { name: one.name }),
      peers[1].call("update_console_user", { name: other.name, role: "viewer" }),
    ]);
    assert.equal(outcomes.filter(({ isError }) => isError).length, 1);
    assert.equal((await admins()).length, 1);
  }
});

test("a model cannot let itself in, under any policy, and no password is shown or logged", async (t) => {
  const { home, site } = await start(t, { policy: { approval: "never" } });
  await site.addUser("vera", "viewer");
  const peer = await connect(home);
  for (const [tool, args] of [
    ["create_console_user", { name: "model", role: "admin", password }],
    ["update_console_user", { name: "admin", password }],
    ["update_console_user", { name: "vera", role: "operator" }],
  ]) {
    const request = awaitingApproval(await peer.call(tool, args));
    assert.equal(request.approval_url, `${site.origin}/console/#/approvals/${request.approval_id}`);
  }
  assert.doesNotMatch(await peer.text("list_console_users"), /argon|model/);
  assert.deepEqual(stateFilesHolding(home, password), []);
});

test("each role sees, and answers, only the calls that it could approve", async (t) => {
  const { home, admin } = await start(t, { policy: { approval: "always", tools: { look: "ask" } } });
  const viewer = await addAndSignIn(admin, "vera", "viewer");
  const operator = await addAndSignIn(admin, "otto", "operator");
  const peer = await connect(home);
  const viewerFeed = await viewer.events("feed");
  await viewerFeed.until(() => true);
  const ids = {};
  const asked = Date.now();
  for (const tool of ["look", "change", "destroy"])
    ids[tool] = awaitingApproval(await peer.call(tool, { text: tool })).approval_id;
  assert.ok(Date.now() - asked < 120_000, "A viewer is no watcher, for whom each call would wait 45 seconds.");
  viewerFeed.close();

  const seenBy = async (visitor) => {
    const feed = await visitor.events("feed");
    const news = await feed.until(() => true);
    feed.close();
    return news.approvals.map(({ tool }) => tool);
  };
  assert.deepEqual(await seenBy(viewer), []);
  assert.deepEqual(await seenBy(operator), ["look", "change"]);
  assert.deepEqual(await seenBy(admin), ["look", "change", "destroy"]);
  assert.equal(await statusOf(viewer, "answer", { id: ids.look, answer: "once" }), 404);
  assert.equal(await statusOf(operator, "answer", { id: ids.destroy, answer: "once", role: "admin" }), 404);
  await operator.json("answer", { id: ids.change, answer: "once", by: "owner" });
  assert.equal((await audit(home)).findLast(({ approver }) => approver).approver, "user:otto");
  assert.ok(!(await peer.call("change", { text: "change" })).isError);

  const feed = await admin.events("feed");
  t.after(feed.close);
  const watched = peer.call("act", { command: "watched" });
  const { id } = waitingIn(await feed.until((news) => waitingIn(news).length === 3))[2];
  await admin.json("answer", { id, answer: "once" });
  assert.ok(!(await watched).isError, "While the console is open, a call waits for its answer.");
});

test("the dashboard is changed by a tool, and the feed passes that on", async (t) => {
  const { home, admin } = await start(t);
  const feed = await admin.events("feed");
  t.after(feed.close);
  const peer = await connect(home);
  await peer.call("set_dashboard", { widgets: ["jobs", "metrics", "jobs"] });
  await peer.call("set_dashboard", { accent: "teal" });
  const { dashboard } = await feed.until((news) => news.dashboard?.accent === "teal");
  assert.deepEqual(dashboard, {
    widgets: ["jobs", "metrics"],
    pinned_buttons: [],
    theme: "system",
    accent: "teal",
  });
  assert.match(textOf(await peer.call("set_dashboard", { widgets: ["clock"] })), /metrics/);
  assert.match(textOf(await peer.call("set_dashboard", { pinned_buttons: Array(101).fill("b") })), /at most 100/);
});

test("a pin is a button's id, a wrong one is refused, and one that has lost its button is dropped", async (t) => {
  const deck = makeDeck(t, { plugins: { console: {} } });
  const [logs, old] = [await deck.granted("Logs", "true"), await deck.granted("Old", "true")];
  const peer = await deck.client();
  const pin = async (...pinned_buttons) => (await peer.json("set_dashboard", { pinned_buttons })).pinned_buttons;
  assert.deepEqual(await pin("logs", old.id, logs.id), [logs.id, old.id]);
  assert.match(await peer.failure("set_dashboard", { pinned_buttons: ["Lgs"] }), /^pinned_buttons: .*Logs/);
  await deck.owner("delete_button", { id: old.id });
  assert.deepEqual(await pin(old.id, logs.id), [logs.id]);
});

test("no cell of the exported audit log is a formula", async (t) => {
  const { admin } = await start(t);
  const commands = ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", "\r=1", " \n=1", "＝1"];
  for (const command of [...commands, 'say "hi",\nthen é']) await admin.call("act", { command });
  const { csv } = await admin.json("audit-csv", { tool: "act" });
  assert.ok(
    csv.startsWith(
      "id,time,caller,tool,target,outcome,exit_code,duration_ms,approval_id,command,arguments,note,approver,approval_scope,parts\r\n",
    ),
  );
  for (const command of commands) assert.ok(csv.includes(`,"'${command}",`), JSON.stringify(command));
  assert.ok(csv.includes(',"say ""hi"",\nthen é",'));
});
