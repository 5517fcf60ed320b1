// The console in Chromium. With TOOLHOST_TEST_SCREENSHOTS set to a folder, `inspect` also leaves pictures there.
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import path from "node:path";
import axe from "axe-core";
import { chromium } from "playwright-core";
import { addPageLag, userLagMs } from "./lag.js";

const executablePath = "/usr/bin/chromium";
const patienceMs = Number(process.env.TOOLHOST_TEST_PATIENCE ?? 120) * 1000;
const screenshots = process.env.TOOLHOST_TEST_SCREENSHOTS;

/** For a test's `skip`. */
export const noBrowser = !existsSync(executablePath) && "Chromium is not installed";
export const desktop = { width: 1280, height: 800 };
export const phone = { width: 390, height: 780 };

export function launchBrowser() {
  return chromium.launch({
    executablePath,
    chromiumSandbox: false, // It does not start as root, nor in most containers; only our own page is opened.
    args: ["--disable-gpu", "--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
    timeout: patienceMs,
    slowMo: userLagMs,
  });
}

/**
 * A tab with cookies of its own, at `url`: usually a sign-in link. Other options are those of Playwright's context.
 * The test fails if the page throws or breaks its content security policy. `page.visit("jobs/web")` goes to a route.
 */
export async function openPage(test, browser, url, options = {}) {
  const context = await browser.newContext({ viewport: desktop, reducedMotion: "reduce", locale: "en-GB", ...options });
  context.setDefaultTimeout(patienceMs);
  await addPageLag(context);
  const faults = [];
  context.on("weberror", (fault) => faults.push(fault.error().stack));
  context.on("console", (line) => /Content.Security.Policy/i.test(line.text()) && faults.push(line.text()));
  test.after(async () => {
    await context.close();
    assert.deepEqual(faults, []);
  });
  const page = await context.newPage();
  page.visit = (route) => page.goto(`${new URL(url).origin}/console/#/${route}`);
  await page.goto(url);
  await page.getByRole("heading", { level: 1 }).waitFor();
  return page;
}

/** Fails on whatever axe finds in the page as it is now. */
export async function checkAccessibility(page, options = {}) {
  if (!(await page.evaluate("'axe' in window"))) await page.evaluate(axe.source);
  // A toast may leave while axe is looking at it.
  const run = `axe.run({ exclude: ".toast" }, ${JSON.stringify({ resultTypes: ["violations"], ...options })})`;
  const { violations } = await page.evaluate(run);
  const found = violations.flatMap(({ id, nodes }) =>
    nodes.map((node) => `${id}: ${node.html}\n${node.failureSummary}`),
  );
  assert.deepEqual(found, []);
}

/** Checks the page as it is now: accessible in both themes, and no wider than a phone. */
export async function inspect(page, name) {
  const before = page.viewportSize();
  for (const [device, viewport] of Object.entries({ desktop, phone })) {
    await page.setViewportSize(viewport);
    for (const colorScheme of ["light", "dark"]) {
      await page.emulateMedia({ colorScheme });
      if (screenshots) await page.screenshot({ path: path.join(screenshots, `${name}-${device}-${colorScheme}.png`) });
      if ((device === "desktop") === (colorScheme === "light")) await checkAccessibility(page);
    }
    const spill =
      "Math.max(...[...document.querySelectorAll('html, main')].map((box) => box.scrollWidth - box.clientWidth))";
    assert.equal(await page.evaluate(spill), 0, `${name} is too wide for a ${device}`);
  }
  await page.emulateMedia({ colorScheme: "light" });
  await page.setViewportSize(before);
}
