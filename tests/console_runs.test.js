// Work that is started in the console runs once and finishes, whatever happens to the page. In Chromium.
import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import test from "node:test";
import { inspect, noBrowser } from "./support/browser.js";
import { serveConsole } from "./support/console.js";
import { makeDeck } from "./support/deck.js";
import { makeLab } from "./support/lab.js";
import { audit } from "./support/owner.js";
import { approveCard, button, dialog, field, gone, sees, withBrowser } from "./support/pages.js";
import { until } from "./support/wait.js";

const openConsole = withBrowser();
const skip = noBrowser;
const config = { plugins: { console: {} } };

/** Appends "start" and "end" to the file ~/`name`. Between them it waits for the file ~/`name`.go. */
const makeGatedCommand = (name) =>
  `echo start >> ~/${name}; until [ -e ~/${name}.go ]; do sleep 0.05; done; echo end >> ~/${name}; echo ${name} output`;
const readLines = (home, name) =>
  existsSync(home.path(name)) ? readFileSync(home.path(name), "utf8").split("\n").slice(0, -1) : [];
const waitForStart = (home, name) => until(() => readLines(home, name).includes("start"));

test("a blank field is refused by name, and nothing is deleted", { skip }, async (t) => {
  const deck = makeDeck(t, config);
  const kept = deck.write("cache/kept/file", "");
  await deck.granted("Clear", "rm -r ~/cache/{{project}}");
  const { page } = await openConsole(t, deck, "buttons");
  await button(page, "Clear").click();
  await field(page, "project").waitFor();
  await button(page, "Run").click();
  await sees(page.getByRole("alert"), "project is required.");
  assert.ok(existsSync(kept));

  await button(page, "Edit").click();
  await field(page, "Command").fill("echo [{{project}}]");
  await page.getByText("Variables", { exact: true }).click();
  await button(page, "Add rules").click();
  await field(page, "Variable").fill("project");
  await field(page, "Allow a blank value").check();
  await button(page, "Save").click();
  await gone(dialog(page, "Edit Clear"));
  await deck.owner("grant_buttons", { id: "Clear" });
  await button(page, "Clear").click();
  await field(page, "project").waitFor();
  await button(page, "Run").click();
  await sees(page.getByRole("group", { name: "Result" }), "[]");
});

test("a button continues through a reload, cannot start twice, and the page finds it again", { skip }, async (t) => {
  const deck = makeDeck(t, config);
  await deck.granted("Backup", `${makeGatedCommand("backup")}; exit 3`);
  const { page, openAs } = await openConsole(t, deck, "buttons");
  await button(page, "Backup").click();
  await waitForStart(deck, "backup");
  await page.reload();
  await sees(page, "Backup is still running.");
  await button(page, "Backup").click();
  await sees(dialog(page, "Backup"), "Backup is already running");
  await page.keyboard.press("Escape");

  const operator = await openAs("operator");
  await button(operator, "Backup").waitFor();
  assert.equal(await operator.getByText("still running").count(), 0);

  deck.write("backup.go", "");
  await sees(page, "Backup: exit 3.");
  await page.getByText("Output", { exact: true }).click();
  await sees(page, /^backup output\s*$/);
  await inspect(page, "detached-result");
  assert.deepEqual(readLines(deck, "backup"), ["start", "end"]);
  await button(page, "Dismiss Backup").click();
  await gone(page.getByText("Backup: exit 3."));
});

test("Stop ends a run, before and after a reload", { skip }, async (t) => {
  const deck = makeDeck(t, config);
  for (const name of ["first", "second"]) await deck.granted(name, makeGatedCommand(name));
  const { page } = await openConsole(t, deck, "buttons");
  await button(page, "first").click();
  await waitForStart(deck, "first");
  await button(page, "Stop").click();
  await gone(button(page, "Stop"));
  await page.keyboard.press("Escape");

  await button(page, "second").click();
  await waitForStart(deck, "second");
  await page.reload();
  await button(page, "Stop second").click();
  await sees(page, "second: failed.");
  const runs = (await audit(deck)).filter(({ tool }) => tool === "execute_button");
  assert.deepEqual(
    runs.map(({ outcome }) => outcome),
    ["cancelled", "cancelled"],
  );
});

test("a double-click or a held Enter key runs a button or a tool once", { skip }, async (t) => {
  const lab = makeLab(t, { plugins: { console: {}, buttons: { allow_execution: true } } });
  const silent = { name: "Count", command: "echo run >> ~/journal", mcp_executable: true };
  await lab.output(["call", "create_button", "--args", JSON.stringify(silent)]);
  const { page } = await openConsole(t, lab, "buttons");
  const waitUntilIdle = (control) => control.and(page.locator("[aria-busy=false], :not([aria-busy])")).waitFor();

  /** The second input arrives after the first one's call has ended, as it does for a fast call. */
  async function checkSingleRun(control, sendFirst, sendSecond) {
    const expectedCount = lab.journal().length + 1;
    let requestCount = 0;
    const countRequest = (request) => void (requestCount += /"detached":true/.test(request.postData() ?? "") ? 1 : 0);
    page.on("request", countRequest);
    await sendFirst();
    await until(() => lab.journal().length === expectedCount);
    await waitUntilIdle(control);
    await sendSecond();
    await page.evaluate("fetch('/healthz')"); // Ordered after any request that the second input has sent.
    page.off("request", countRequest);
    assert.equal(requestCount, 1);
  }
  async function checkControl(control) {
    const sendClick = (clickCount) => async () => {
      await page.mouse.down({ clickCount });
      await page.mouse.up({ clickCount });
    };
    await control.hover();
    await checkSingleRun(control, sendClick(1), sendClick(2));
    const sendEnter = () => page.keyboard.down("Enter");
    await control.focus();
    await checkSingleRun(control, sendEnter, sendEnter);
    await page.keyboard.up("Enter");
  }

  await checkControl(button(page, "Count"));
  await page.visit("tools/change");
  await field(page, "text").fill("call");
  await checkControl(button(page, "Call"));
  assert.deepEqual(lab.journal(), ["run", "run", "call", "call"]);
});

test(
  "a call on the Tools page continues when the page is left, and its approval survives a reload",
  { skip },
  async (t) => {
    const lab = makeLab(t, config);
    const { page } = await openConsole(t, lab, "tools/hold_change");
    await field(page, "text").fill("gate");
    await button(page, "Call").click();
    await lab.noted("holding gate");
    await page.visit("tools/destroy");
    await sees(page, "hold_change is still running.");
    lab.open("gate");
    await sees(page, "hold_change: done.");

    await field(page, "text").fill("approved");
    await button(page, "Call").click();
    await dialog(page, "Approve this?").waitFor();
    await page.reload();
    await approveCard(page, "approved");
    await sees(page, "destroy: done.");
    assert.deepEqual(lab.journal(), ["holding gate", "approved"]);
  },
);

test("a detached call survives a sign-out, but not a change of role or the server's stop", async (t) => {
  const lab = makeLab(t, config);
  const site = await serveConsole(lab);
  await site.addUser("ada", "admin");
  const startCall = (visitor, name, text) =>
    visitor.send("call", { name, arguments: { text }, tag: `page:${text}`, detached: true });

  const ada = await site.signIn("ada");
  const running = startCall(ada, "hold_change", "running");
  const waiting = startCall(ada, "destroy", "waiting");
  await lab.noted("holding running");
  await until(async () => JSON.parse(await lab.output(["approvals", "--json"])).length > 0);
  const admin = await site.signIn();
  assert.deepEqual(await admin.json("stop-call", { tag: "page:running" }), { stopped: false });
  await ada.json("sign-out", {});
  assert.match((await waiting).text, /cancelled/);
  lab.open("running");
  assert.ok(!(await running).json.isError);
  assert.deepEqual(lab.journal(), ["holding running"]);

  const demoted = startCall(await site.signIn("ada"), "hold_change", "demoted");
  await lab.noted("holding demoted");
  await lab.output(["call", "update_console_user", "name=ada", "role=viewer"]);
  await lab.noted("cancelled demoted");
  await demoted;

  const interrupted = startCall(admin, "hold_change", "interrupted").catch(() => undefined);
  await lab.noted("holding interrupted");
  await site.server.stop();
  await interrupted;
  assert.equal(lab.journal().at(-1), "cancelled interrupted");
});

test("a button that the console started finishes as a job after the server stops", async (t) => {
  const deck = makeDeck(t, config);
  await deck.granted("Backup", makeGatedCommand("backup"));
  const site = await serveConsole(deck);
  const call = { name: "execute_button", arguments: { name: "Backup" }, detached: true };
  const request = (await site.signIn()).send("call", call).catch(() => undefined);
  await waitForStart(deck, "backup");
  await site.server.stop();
  await request;
  deck.write("backup.go", "");
  await until(async () => (await deck.owner("list")).processes[0]?.exit_code === 0);
  assert.deepEqual(readLines(deck, "backup"), ["start", "end"]);
});
