// Runs the evtrace that EVTRACE names, and opens its pages in Chromium.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

const folder = mkdtempSync(join(tmpdir(), "evtrace-page-"));
process.on("exit", () => rmSync(folder, { recursive: true }));
let files = 0;

export function evtrace(...args) {
  assert.ok(process.env.EVTRACE, "set EVTRACE to the evtrace command");
  return execFileSync(process.env.EVTRACE, args, {
    encoding: "utf8",
    maxBuffer: Infinity,
    stdio: ["ignore", "pipe", "pipe"],
  });
}

export const report = (...args) => JSON.parse(evtrace("report", "--format", "json", ...args));

/** Returns the file's path. */
export function save(trace) {
  const path = join(folder, `${++files}.evt`);
  writeFileSync(path, trace);
  return path;
}

/** Returns the page's path. */
export function html(...args) {
  const path = join(folder, `${++files}.html`);
  evtrace("html", ...args, "-o", path);
  return path;
}

export function launch() {
  const executablePath =
    process.env.CHROMIUM ??
    process.env.PATH.split(delimiter)
      .map((each) => join(each, "chromium"))
      .find(existsSync);
  assert.ok(executablePath, "install chromium, or set CHROMIUM to its path");
  return chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
}

/** Lets `use` work on the page. Any error in it, and any request beyond its own file, is a failure. */
export async function visit(browser, path, use, options = {}) {
  const context = await browser.newContext({ viewport: { width: 1280, height: 900 }, offline: true, ...options });
  const [page, problems, url] = [await context.newPage(), [], pathToFileURL(path).href];
  page.on("pageerror", (error) => problems.push(error.stack));
  page.on("console", (message) => problems.push(message.text()));
  page.on("dialog", (dialog) => problems.push(dialog.message()) && dialog.dismiss());
  page.on("request", (request) => request.url().startsWith(url) || problems.push(request.url()));
  try {
    await page.goto(url);
    await page.locator("main").waitFor();
    return await use(page);
  } finally {
    await context.close();
    assert.deepEqual(problems, []);
  }
}
