// Signing in, Approvals, Tools, Audit and Settings, in Chromium.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { after, before, describe, test } from "node:test";
import { checkAccessibility, inspect, launchBrowser, noBrowser, openPage, phone } from "./support/browser.js";
import { password, serveConsole } from "./support/console.js";
import { bearer, post } from "./support/http.js";
import { makeLab } from "./support/lab.js";
import { audit, awaitingApproval } from "./support/owner.js";
import { connect, rpc, textOf } from "./support/peer.js";
import { until } from "./support/wait.js";

const button = (within, name) => within.getByRole("button", { name, exact: typeof name === "string" });
const field = (within, label) => within.getByLabel(label, { exact: true });
const cardWith = (page, hasText) => page.getByRole("article").filter({ hasText });
const entryOf = (page, hasText) => page.getByRole("listitem").filter({ hasText });
const gone = (locator) => locator.waitFor({ state: "detached" });
const markup = '<img src=x onerror="throw 1">';

describe("the console", { skip: noBrowser }, () => {
  let browser;
  before(async () => (browser = await launchBrowser()));
  after(() => browser.close());

  async function open(t, route, { plugins, ...config } = {}) {
    const home = makeLab(t, { ...config, plugins: { console: {}, ...plugins } });
    const site = await serveConsole(home);
    const page = await openPage(t, browser, await site.link());
    await page.visit(route);
    return { home, site, page };
  }

  test("signs in by link, sets a password, and signs in with that", async (t) => {
    const home = makeLab(t, { plugins: { console: {} } });
    const link = await (await serveConsole(home)).link();
    const page = await openPage(t, browser, link);
    assert.doesNotMatch(page.url(), /sign-in/);
    await button(page, /admin Admin/).click();
    await field(page, "New password").fill(password);
    await inspect(page, "account");
    await button(page, "Set password").click();
    await gone(page.getByRole("dialog"));
    await button(page, /admin Admin/).click();
    await button(page, "Sign out").click();
    await page.getByRole("heading", { name: "Sign in" }).waitFor();

    await page.goto(link);
    await page.getByText("This link has been used").waitFor();
    await page.visit("audit");
    await field(page, "Name").fill("Admin");
    await field(page, "Password").fill("something else");
    await button(page, "Sign in").click();
    await page.getByText("The name or the password is wrong.").waitFor();
    await inspect(page, "sign-in");
    await field(page, "Password").fill(password);
    await button(page, "Sign in").click();
    await page.getByRole("heading", { name: "Audit" }).waitFor();
  });

  test("Approvals shows other processes' calls as they are, and answers them", async (t) => {
    const { home, page } = await open(t, "approvals", { policy: { approval: "always" } });
    await page.getByText("Nothing is waiting").waitFor();
    await inspect(page, "approvals-empty");
    const peer = await connect(home, { name: "claude-code" });
    // On a slow machine a call may stop waiting before it is answered. Sent again, it gets that answer.
    const send = (name, args) => {
      const first = peer.call(name, args);
      return async () => (/requires_confirmation/.test(textOf(await first)) ? peer.call(name, args) : first);
    };
    await home.output(["call", "create_console_user", "name=guest"]);
    const command = send("run_command", { command: `echo '${markup}' #\u202egnp.exe\u001b[2K` });
    const plan = send("act", {
      command: "write /srv/app/config.yml",
      target: "nas",
      details: " port: 8080\n-debug: true\n+debug: false",
    });
    const change = send("change", { text: "second" });
    const removal = send("delete_console_user", { name: "guest" });
    await page.getByRole("article").nth(3).waitFor();
    await until(async () => (await page.title()).startsWith("(4) Approvals"));
    const shown = await cardWith(page, "run_command").innerText();
    for (const text of ["stdio:claude-code", "This machine", markup, "\\u{202e}gnp.exe\\u{1b}[2K"])
      assert.ok(shown.includes(text), shown);
    assert.match(await cardWith(page, "config.yml").innerText(), /nas[^]*-debug: true\n\+debug: false/);
    await button(cardWith(page, "guest"), "Remove").waitFor();
    await inspect(page, "approvals-full");

    await button(page, "Approve all non-destructive (2)").click();
    assert.ok(!(await plan()).isError && !(await change()).isError);
    await page.setViewportSize(phone);
    await gone(page.getByRole("article").nth(2));
    await button(page, "Run").click({ trial: true });
    await page.evaluate(`void (window.heldAsCardsMoved = new Promise((resolve) => {
      const look = () => document.querySelectorAll(".approval").length === 1 && resolve(document.querySelector(".approval .primary").disabled);
      new MutationObserver(look).observe(document.body, { childList: true, subtree: true });
    }))`);
    await button(cardWith(page, "guest"), "Reject").click();
    assert.equal(await page.evaluate("window.heldAsCardsMoved"), true);
    assert.match(textOf(await removal()), /rejected/);
    await cardWith(page, "run_command").getByRole("combobox").selectOption("Always allow exactly this");
    await button(page, "Run").click();
    assert.equal((await command()).structuredContent.stdout, `${markup}\n`);

    await button(page, "Revoke").waitFor();
    await inspect(page, "approvals-standing");
    await button(page, "Revoke").click();
    await gone(page.getByText("Standing approvals"));
    assert.equal((await audit(home)).at(-1).outcome, "revoked");
  });

  test("a card that takes the place of the last one cannot be approved by the same double click", async (t) => {
    const { home, page } = await open(t, "approvals");
    const peer = await connect(home);
    const first = peer.call("destroy", { text: "first" });
    await cardWith(page, "first").waitFor();
    await page.evaluate("void (window.setTimeout = () => 0)"); // However slow this is, the half second does not pass.
    await button(page, "Approve").click();
    await page.getByText("Nothing is waiting").waitFor();
    const second = peer.call("destroy", { text: "second" });
    assert.ok(await button(cardWith(page, "second"), "Approve").isDisabled());
    await button(page, "Reject").click();
    await Promise.all([first, second]);
  });

  test("a waiting call's reply links to its card, and many tabs share one connection", async (t) => {
    const home = makeLab(t, { plugins: { console: {} } });
    const site = await serveConsole(home);
    const peer = await connect(home);
    const { approval_url: url } = awaitingApproval(await peer.call("destroy", { text: "linked" }));
    const first = await openPage(t, browser, await site.link());
    const tabs = [];
    while (tabs.length < 7) {
      tabs.push(await first.context().newPage());
      await tabs.at(-1).goto(url);
      await tabs.at(-1).locator(".approval.marked").waitFor();
    }
    await tabs.pop().close(); // It held the feed.
    await button(tabs[0], "Approve").click();
    for (const tab of tabs) await tab.getByText("The linked call is not waiting").waitFor();
    assert.ok(!(await peer.call("destroy", { text: "linked" })).isError);
  });

  test("Tools builds a form from any schema, and its calls ask like any other", async (t) => {
    const { home, page } = await open(t, "tools");
    await page.getByText("Choose a tool").waitFor();
    await inspect(page, "tools-empty");
    await page.getByRole("searchbox").fill("repeats");
    await page.getByRole("link", { name: "repeat Read" }).click();
    await field(page, "text").fill(markup);
    await field(page, "times").fill("0");
    await button(page, "Call").click();
    await page.getByText("times: expected an integer from 1").waitFor();
    await field(page, "times").fill("2");
    await button(page, "Call").click();
    await page.getByText(markup + markup).waitFor();

    await page.getByRole("searchbox").fill("");
    await page.visit("tools/run_command");
    await field(page, "command").fill('echo "$WORD" | tee -a journal');
    await field(page, "env").fill("{");
    await button(page, "Call").click();
    await page.getByText("env: expected JSON").waitFor();
    await field(page, "env").fill('{"WORD": "hello"}');
    await button(page, "Call").click();
    await page.getByRole("dialog").waitFor();
    await inspect(page, "tools-asking");
    await page.keyboard.press("Escape");
    await gone(button(page, "Stop"));
    assert.deepEqual(home.journal(), []);
    await button(page, "Call").click();
    await button(page.getByRole("dialog"), "Run").click();
    await page.getByText('"stdout": "hello\\n"').waitFor();
    assert.deepEqual(home.journal(), ["hello"]);
    await inspect(page, "tools-full");
    assert.equal((await audit(home)).at(-1).caller, "user:admin");
  });

  test("Audit follows the log, searches it and exports all that matches", async (t) => {
    const { home, page } = await open(t, "audit", { policy: { approval: "never" } });
    const peer = await connect(home, { name: "cursor" });
    for (let i = 0; i < 210; i++) await peer.call("act", { command: `restart worker-${i}`, target: "nas" });
    await peer.call("act", { command: `=cmd|${markup}\u202e` });
    await peer.call("run_command", { command: "test -d /nowhere" });
    await peer.call("change", { wrong: true });
    await page.getByRole("row").filter({ hasText: "wrong" }).waitFor();
    await inspect(page, "audit-full");
    await button(page, "Older").click();
    await page.getByText("restart worker-162").waitFor();

    await page.getByRole("searchbox").fill("=CMD");
    await gone(page.getByRole("row").nth(2));
    await button(page, /Details of row/).click();
    assert.ok((await page.getByRole("dialog").innerText()).includes(`=cmd|${markup}\\u{202e}`));
    await inspect(page, "audit-row");
    await button(page, "Close").click();
    await field(page, "Outcome").selectOption("Refused");
    await page.getByText("No rows match").waitFor();
    await inspect(page, "audit-empty");

    await field(page, "Outcome").selectOption("Failed");
    await page.getByRole("searchbox").fill("");
    await page.getByRole("row").filter({ hasText: "test -d /nowhere" }).getByText("Exit 1").waitFor();

    await field(page, "Outcome").selectOption("OK");
    await field(page, "Caller").fill("Cursor");
    await field(page, "Machine").fill("nas");
    await field(page, "Period").selectOption("Last hour");
    const [file] = await Promise.all([page.waitForEvent("download"), button(page, "Export CSV").click()]);
    const lines = readFileSync(await file.path(), "utf8").split("\r\n");
    assert.match(lines[0], /^\ufeffid,time,/);
    assert.deepEqual(
      lines.slice(1, -1).map((line) => Number(line.match(/worker-(\d+)/)[1])),
      Array.from({ length: 210 }, (_, i) => 209 - i),
    );
  });

  test("Settings has the master switch, the policy, plugins and the look", async (t) => {
    const config = { policy: { tools: { "delete_*": "deny" } }, plugins: { packs: { enabled: false } } };
    const { home, page } = await open(t, "settings", config);
    const peer = await connect(home);
    await field(page, "Accept tool calls").click();
    await page.getByText("toolhost is paused").waitFor();
    await until(async () => (await peer.tools()).length === 0);
    await gone(page.getByRole("link", { name: "Tools" }));
    await page.visit("tools");
    await page.getByText("come back when toolhost resumes").waitFor();
    await page.visit("settings");
    await field(page, "Accept tool calls").click();
    await gone(page.getByText("toolhost is paused"));

    await button(page, "Never").click();
    await button(page.getByRole("dialog"), "Never ask").click();
    await page.getByText("Calls run without asking, unless a rule").waitFor();
    await button(page, "Add rule").click();
    await field(page, "Tool").fill("run_command");
    await button(page, "Add").click();
    await button(entryOf(page, "run_command"), "Remove").waitFor();
    await entryOf(page, "delete_*").getByText("Set in the config file").waitFor();
    await inspect(page, "settings-policy");
    await button(page, "Remove").click();
    await gone(entryOf(page, "run_command"));
    assert.ok(!(await (await connect(home)).call("destroy", { text: "unasked" })).isError);
    assert.ok(
      (await audit(home)).some(
        ({ caller, command }) => caller === "user:admin" && command === "policy.paused: false -> true",
      ),
    );

    await page.getByRole("link", { name: "Plugins" }).click();
    await field(page, "admin").click();
    await until(async () => (await peer.toolNames()).includes("list_plugins"));
    await entryOf(page, /^admin/)
      .getByText("Running")
      .waitFor();
    assert.ok(await field(page, "packs").isDisabled());
    await inspect(page, "settings-plugins");

    await page.getByRole("link", { name: "Appearance" }).click();
    await inspect(page, "settings-appearance");
    for (const theme of ["Light", "Dark"]) {
      await button(page, theme).click();
      for (const swatch of await page.getByRole("group", { name: "Accent colour" }).getByRole("button").all()) {
        await swatch.click();
        const accent = await swatch.getAttribute("data-accent");
        await page.locator(`html[data-theme=${theme.toLowerCase()}][data-accent=${accent}]`).waitFor();
        await checkAccessibility(page, { runOnly: ["color-contrast"] });
      }
    }
  });

  test("Settings refuses a malformed rule, and marks one that matches no tool", async (t) => {
    const { page } = await open(t, "settings", { policy: { tools: { "delte_*": "deny" } } });
    await entryOf(page, "delte_*").getByText("No effect", { exact: true }).waitFor();
    await button(page, "Add rule").click();
    for (const [name, reason] of [
      ["run, kill", "one rule for each tool"],
      ["run_command(git*)", "cannot select arguments"],
    ]) {
      await field(page, "Tool").fill(name);
      await button(page, "Add").click();
      await page.getByRole("alert").getByText(reason).waitFor();
    }
    await field(page, "Tool").fill("list_buton");
    await button(page, "Add").click();
    await entryOf(page, "list_buton").getByText('Did you mean "list_buttons"?').waitFor();
    await inspect(page, "settings-ineffective-rule");
  });

  test("Settings manages users, whose own pages follow their role at once", async (t) => {
    const { home, site, page } = await open(t, "settings/users");
    assert.ok(await button(page, "Remove admin").isDisabled());
    await button(page, "Edit admin").click();
    await field(page, "Role").selectOption("viewer");
    await button(page, "Save").click();
    await page.getByText("admin is the last admin").waitFor();
    await button(page, "Cancel").click();
    await button(page, "Add user").click();
    await field(page, "Name").fill("ada");
    await field(page, "Role").selectOption("admin");
    await field(page, "Password").fill(password);
    await button(page, "Add").click();
    await button(page, "Edit ada").waitFor();
    await inspect(page, "settings-users");

    const theirs = await openPage(t, browser, await site.link("ada"));
    await theirs.visit("audit");
    await theirs.getByRole("table").waitFor();
    await button(page, "Edit ada").click();
    await field(page, "Role").selectOption("viewer");
    await button(page, "Save").click();
    await theirs.getByText("There is no such page for you").waitFor();
    assert.doesNotMatch(await theirs.getByRole("navigation").innerText(), /Approvals|Audit|Settings/);
    await theirs.getByRole("link", { name: "Tools" }).click();
    await theirs.getByRole("link", { name: "look Read" }).waitFor();
    assert.doesNotMatch(await theirs.getByRole("main").innerText(), /Mutate|Destructive|admin_look/);

    await button(page, "Edit ada").click();
    await home.output(["call", "update_console_user", "name=ada", "role=operator"]);
    await field(page, "Password").fill(password);
    await button(page, "Save").click();
    await gone(page.getByRole("dialog"));
    assert.match(await home.output(["call", "list_console_users"]), /ada\s+role: operator/);
    await theirs.goto(await site.link("ada"));
    await theirs.getByRole("link", { name: "Approvals" }).waitFor();

    await button(page, "Remove ada").click();
    await button(page.getByRole("dialog"), "Remove").click();
    await theirs.getByRole("heading", { name: "Sign in" }).waitFor();
  });

  test("Settings makes a token from the checklist, shows it once, regenerates and revokes it", async (t) => {
    const { home, site, page } = await open(t, "settings/tokens");
    const dialog = page.getByRole("dialog");
    const group = (name) => dialog.getByRole("group", { name, exact: true });
    const stored = async () => JSON.parse(await home.output(["token", "list", "--json"]))[0];
    const statusWith = async (token) => (await post(`${site.origin}/mcp`, rpc(1, "ping"), bearer(token))).status;
    const takeToken = async () => {
      const token = await group("Token").locator("code").innerText();
      assert.equal(await group("Endpoint URL").locator("code").innerText(), `${site.origin}/mcp`);
      await button(dialog, "Done").click();
      assert.ok(!(await page.content()).includes(token));
      return token;
    };
    await page.getByText("No tokens yet").waitFor();
    await inspect(page, "settings-tokens-empty");

    await button(page, "Generate token").click();
    await field(dialog, "Name").fill("laptop");
    assert.deepEqual(
      [await field(dialog, "look").isChecked(), await field(dialog, "change").isChecked()],
      [true, false],
    );
    assert.equal(await dialog.getByText("Custom").count(), 0);
    await button(group("console"), "All").click();
    assert.match(await entryOf(page, "delete_console_user").innerText(), /Custom\s+Destructive\s+Admin/);
    assert.match(await entryOf(page, "set_dashboard").innerText(), /Custom\s+Mutate\s+Operator/);
    assert.match(await entryOf(page, "get_dashboard").innerText(), /^get_dashboard\s+Read\s+Viewer/);
    await button(dialog, "Reset to recommended").click();
    await gone(dialog.getByText("Custom").first());
    for (const none of await button(dialog, "None").all()) await none.click();
    await field(dialog, "change").check();
    await dialog.getByRole("searchbox").fill("console");
    await inspect(page, "settings-checklist");
    await button(dialog, "Generate").click();
    await group("Token").waitFor();
    await inspect(page, "settings-token-made");
    const token = await takeToken();
    assert.deepEqual((await stored()).tools, ["change"]);
    await page.getByText("Custom: 1 tool").waitFor();
    await inspect(page, "settings-tokens-full");

    await button(page, "Edit access").click();
    await button(dialog, "Reset to recommended").click();
    await button(dialog, "Save").click();
    await page.getByText("Recommended", { exact: true }).waitFor();
    assert.equal((await stored()).tools, undefined);
    assert.notEqual(await statusWith(token), 401);

    await button(page, "Regenerate").click();
    await button(dialog, "Regenerate").click();
    const next = await takeToken();
    assert.equal(await statusWith(token), 401);
    assert.notEqual(await statusWith(next), 401);
    await button(page, "Revoke").click();
    await button(dialog, "Revoke").click();
    await page.getByText("No tokens yet").waitFor();
    assert.equal(await statusWith(next), 401);
  });
});
