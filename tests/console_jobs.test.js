// The Jobs and Terminal pages in Chromium, and the terminal's routes.
import assert from "node:assert/strict";
import test from "node:test";
import { inspect, noBrowser, phone } from "./support/browser.js";
import { serveConsole } from "./support/console.js";
import { makeDeck } from "./support/deck.js";
import { serveHttp } from "./support/http.js";
import { approveCard, assertAbsent, button, dialog, field, gone, markup, sees, withBrowser } from "./support/pages.js";
import { freePort } from "./support/ports.js";
import { until } from "./support/wait.js";

const openConsole = withBrowser();
const skip = noBrowser;

/** The server's jobs outlive it, so they are ended first. */
function deckWithJobs(t, config) {
  const deck = makeDeck(t, { plugins: { console: {} }, ...config });
  deck.defer(async () => {
    for (const { name, pid } of (await deck.owner("list")).processes)
      if (pid) await deck.owner("kill", { process_id: name });
  });
  return deck;
}

test("a job is started, followed, restarted and stopped", { skip }, async (t) => {
  const deck = deckWithJobs(t);
  const { page, openAs } = await openConsole(t, deck, "jobs");
  await sees(page, "No jobs yet");
  await inspect(page, "jobs-empty");
  await button(page, "New job").click();
  await field(page, "Command").fill(`echo ready; echo careful >&2; read -r; printf 'got: '; cat`);
  await field(page, "Name").fill("echoer");
  await button(page, "Start").click();
  await approveCard(page, "echo ready");
  const log = field(page, "Log of echoer");
  await sees(log, "careful");
  await sees(log, "ready");
  await deck.owner("send_input", { process_id: "echoer", text: "", wait_seconds: 0 });
  await sees(log, "got:");
  await deck.owner("send_input", { process_id: "echoer", text: markup, wait_seconds: 0 });
  await sees(log, `got: ${markup}`);
  assert.equal(await log.locator(".error").textContent(), "careful");
  await inspect(page, "jobs-log");

  await button(page, "Stop").click();
  await sees(page, "Stopped");
  await button(page, "Restart").click();
  await approveCard(page, "echo ready");
  await log.getByText("ready").nth(1).waitFor();

  await deck.run(["call", "run", "command=exit 7", "name=failing"]);
  await page.getByRole("link", { name: "Back to Jobs" }).click();
  await sees(page.getByRole("row", { name: "failing" }), "Exit 7");
  await inspect(page, "jobs-list");

  const operator = await openAs("operator");
  await sees(operator, "No jobs yet");
  await assertAbsent(operator, "New job");
  assert.equal(await operator.getByRole("link", { name: "Terminal" }).count(), 0);
});

test("all of a log of 100,000 lines can be loaded, filtered and saved", { skip }, async (t) => {
  const deck = deckWithJobs(t);
  await deck.owner("run", { command: "seq -f 'line %g' 100000", name: "long", wait_for: "exit" });
  const { page } = await openConsole(t, deck, "jobs/long");
  const log = field(page, "Log of long");
  await sees(log, "line 100000");
  await button(page, "Load all").click();
  await sees(page, /^100,000 lines$/);
  await sees(log, "line 100000");
  assert.ok((await log.locator(".log-line").count()) < 100);
  await log.evaluate((box) => box.scrollTo(0, 0));
  await sees(log, /^line 1$/);
  const [saved] = await Promise.all([page.waitForEvent("download"), button(page, "Save these lines").click()]);
  const text = Buffer.concat(await (await saved.createReadStream()).toArray()).toString();
  assert.ok(text === Array.from({ length: 100_000 }, (_, index) => `line ${index + 1}\n`).join(""));
  await field(page, "Filter lines").fill("LINE 5432");
  await sees(page, "11 of 100,000 lines");
});

test("a terminal takes keys and sizes, masks secrets, survives a reload and audits no key", { skip }, async (t) => {
  const deck = deckWithJobs(t);
  deck.write(".bash_profile", "PS1='ready$ '\n");
  deck.write("key", "swordfish-42\n");
  await deck.output(["secret", "set", "key"], { input: "swordfish-42" });
  await deck.granted("Ask", 'read -rp "Name? " name; echo "hello $name"; exit 4', { execution_mode: "terminal" });
  const { page } = await openConsole(t, deck, "terminal");
  await sees(page, "No terminal is open");
  await inspect(page, "terminal-empty");
  await button(page, "New terminal").click();
  await approveCard(page, "SHELL");
  const screen = page.locator(".xterm-rows");
  await sees(screen, "ready$");
  await page.keyboard.type(
    'cat key; read -rsp "Pass"word: word; printf "\\e[38;2;90;200;250m${#word} letters\\e[m\\n"\n',
  );
  await sees(screen, "Password:");
  await page.keyboard.type("hunter2é\n");
  await sees(screen, "8 letters");
  await sees(screen, "[masked]");
  await inspect(page, "terminal");

  await page.setViewportSize(phone);
  await until(async () => {
    await page.keyboard.type("(( $(stty size | cut -d' ' -f2) < 60 )) && echo nar'row'\n");
    return screen.getByText("narrow").count();
  });
  // A reload would cut off keys that are still on their way, and leave the shell with half a line.
  await page.keyboard.type("echo set'tled'\n");
  await sees(screen, "settled");
  await page.reload();
  await sees(screen, "settled");
  await page.keyboard.type("echo sleep'ing'; sleep 600\n");
  await sees(screen, "sleeping");
  await button(page, "^C").click();
  await sees(screen, "^C");
  await button(page, "Close").click();
  await sees(page, "No terminal is open");
  const audit = await deck.output(["audit", "--json"]);
  assert.match(audit, /SHELL/);
  assert.doesNotMatch(audit, /hunter2|cat key/);

  await page.visit("buttons");
  await button(page, "Ask").click();
  await approveCard(page, "read -rp");
  await sees(screen, "Name?");
  await page.keyboard.type("you\n");
  await sees(screen, "hello you");
  await sees(page, "exit code 4");
});

test("a new terminal takes keys, though the feed has not told of its approval's end", { skip }, async (t) => {
  const deck = deckWithJobs(t);
  deck.write(".bash_profile", "PS1='ready$ '\n");
  const { page } = await openConsole(t, deck, "terminal");
  await button(page, "New terminal").click();
  await sees(dialog(page, "Approve this?"), "SHELL");
  // The newest tab holds the feed, and this one passes nothing on.
  const holder = await page.context().newPage();
  await holder.goto(page.url());
  await holder.getByRole("heading", { level: 1 }).waitFor();
  await holder.evaluate("void (BroadcastChannel.prototype.postMessage = () => {})");
  await approveCard(page, "SHELL");
  const screen = page.locator(".xterm-rows");
  await sees(screen, "ready$");
  await page.keyboard.type("echo he'ard'\n");
  await sees(screen, "heard");
});

test("Close ends a terminal's shell, though the page has not loaded its list of jobs", { skip }, async (t) => {
  const deck = deckWithJobs(t);
  const { page } = await openConsole(t, deck, "terminal");
  await button(page, "New terminal").click();
  await approveCard(page, "SHELL");
  await button(page, "Close").waitFor();
  await page.visit("settings");
  await page.getByRole("heading", { name: "Settings", level: 1 }).waitFor();
  let isClosing = false;
  const held = [];
  await page.route("**/api/call", (route) => (isClosing ? route.continue() : void held.push(route)));
  await page.visit("terminal/terminal-1");
  await until(() => held.some((route) => route.request().postDataJSON().name === "list"));
  isClosing = true;
  await button(page, "Close").click();
  await until(async () => (await deck.owner("list")).processes[0].status === "stopped");
});

test("keys that are typed while a terminal's past is on its way arrive", { skip }, async (t) => {
  const deck = deckWithJobs(t);
  deck.write(".bash_profile", "PS1='ready$ '\n");
  const { page } = await openConsole(t, deck, "terminal");
  await button(page, "New terminal").click();
  await approveCard(page, "SHELL");
  const screen = page.locator(".xterm-rows");
  await sees(screen, "ready$");
  await page.visit("jobs");
  await gone(screen);
  const held = [];
  await page.route("**/terminal/output", (route) => void held.push(route), { times: 1 });
  await page.visit("terminal/terminal-1");
  await until(() => held.length);
  await page.keyboard.type("echo ear'ly'\n");
  await held[0].continue();
  await sees(screen, "early");
});

test("a terminal and a log go on after a restart of a server that has no locale", { skip }, async (t) => {
  const deck = deckWithJobs(t, { http: { listen: `127.0.0.1:${await freePort()}` } });
  delete deck.env.LANG;
  deck.write(".bash_profile", "PS1='ready$ '\n");
  const { site, page } = await openConsole(t, deck, "terminal");
  await button(page, "New terminal").click();
  await approveCard(page, "SHELL");
  const screen = page.locator(".xterm-rows");
  await sees(screen, "ready$");
  const other = await page.context().newPage();
  await other.goto(`${site.origin}/console/#/jobs/terminal-1`);
  await sees(other, "Live");

  await site.server.stop();
  await button(page, "Reconnect").waitFor();
  await serveHttp(deck);
  await gone(button(page, "Reconnect"));
  await sees(screen, "ready$");
  await page.keyboard.type("echo caf'é'\n");
  await sees(screen, "café");
  await sees(field(other, "Log of terminal-1"), "café");
});

test("a list whose call was rejected does not ask again by itself", { skip }, async (t) => {
  const deck = deckWithJobs(t, { policy: { tools: { list: "ask" } } });
  await deck.owner("set_dashboard", { widgets: [] });
  const { page } = await openConsole(t, deck, "overview");
  await page.clock.install();
  await page.visit("jobs");
  await button(page, "Reject").click();
  await sees(page, "The call was rejected.");
  await page.evaluate(`{
    const send = fetch;
    window.sent = [];
    window.fetch = (url, options) => (sent.push(url), send(url, options));
  }`);
  await page.clock.runFor(2500);
  assert.deepEqual(await page.evaluate(`sent.filter((url) => url.endsWith("/call"))`), []);
  await button(page, "Try again").click();
  await button(dialog(page, "Approve this?"), "Approve").click();
  await sees(page, "No jobs yet");
});

test("a terminal is only its admin's, and only while toolhost, the session and the role last", async (t) => {
  const policy = { approval: "never" };
  const deck = deckWithJobs(t, { policy });
  const site = await serveConsole(deck);
  await site.addUser("second", "admin");
  const [first, second] = [await site.signIn(), await site.signIn("second")];
  const process_id = "shell";
  await second.call("run", { command: "cat", name: process_id, pty: true, wait_seconds: 0 });
  const both = (visitor) =>
    Promise.all([
      visitor.send("terminal/input", { process_id, text: "x" }),
      visitor.send("terminal/output", { process_id }),
    ]);
  async function assertRefused(visitor, reason) {
    for (const { json } of await both(visitor)) assert.match(json.error, reason);
  }
  const statuses = async () => (await both(second)).map(({ status }) => status);
  assert.deepEqual(await statuses(), [200, 200]);
  await assertRefused(first, /belongs to user:second/);
  assert.equal((await second.send("terminal/input", { process_id, rows: 0 })).status, 400);

  await deck.owner("send_input", { process_id, text: "ready", wait_for: "^x*ready" });
  const beforePause = await second.json("terminal/output", { process_id });
  const pending = second.send("terminal/output", { process_id, offset: beforePause.offset, wait_seconds: 45 });
  for (const paused of [true, false]) {
    deck.setUp({ plugins: { console: {} }, policy: { ...policy, paused } });
    await until(async () => (await first.json("session")).paused === paused);
    if (!paused) continue;
    await assertRefused(second, /paused/);
    await deck.owner("send_input", { process_id, text: "hidden", wait_for: "^hidden" });
    assert.doesNotMatch((await pending).text, /hidden/);
  }

  await deck.owner("send_input", { process_id, text: "settled", wait_for: "^x*settled" });
  const { offset } = await second.json("terminal/output", { process_id });
  const waiting = second.send("terminal/output", { process_id, offset, wait_seconds: 45 });
  await deck.owner("update_console_user", { name: "second", role: "operator" });
  await deck.owner("send_input", { process_id, text: "private", wait_seconds: 0 });
  assert.doesNotMatch((await waiting).text, /private/);
  await assertRefused(second, /admin role|not signed in/);
});
