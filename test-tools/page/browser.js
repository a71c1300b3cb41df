// Runs the evtrace that EVTRACE names, and opens its pages in Chromium or Firefox.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { chromium, firefox } from "playwright-core";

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

/** A path that nothing has yet. */
export const fresh = (ending = "") => join(folder, `${++files}${ending}`);

/** Returns the file's path. */
export function save(trace, path = fresh(".evt")) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, trace);
  return path;
}

/** Returns the page's path. */
export function html(...args) {
  const path = fresh(".html");
  evtrace("html", ...args, "-o", path);
  return path;
}

/** The program that a variable names, or else the first of some on the PATH. */
function program(variable, ...names) {
  const paths = names.flatMap((name) => process.env.PATH.split(delimiter).map((each) => join(each, name)));
  const path = process.env[variable] || paths.find(existsSync);
  assert.ok(path, `install ${names[0]}, or set ${variable} to its path`);
  return path;
}

/** Both have a dark system, which is no default. */
export function launch(name) {
  if (name === "chromium") {
    return chromium.launch({ executablePath: program("CHROMIUM", name), args: ["--disable-gpu", "--disable-quic"] });
  }
  assert.equal(name, "firefox", "the browsers are chromium and firefox");
  // This channel drives a stock Firefox through WebDriver BiDi. Playwright 1.66 needs a command that ESR 153 lacks.
  return firefox.launch({
    channel: "moz-firefox",
    executablePath: program("FIREFOX", "firefox-esr", name),
    firefoxUserPrefs: { "layout.css.prefers-color-scheme.content-override": 0, "network.dns.disabled": true },
  });
}

/**
 * Opens a tab, and returns a function that lets `use` work on a page there. Any error in that page, and any request
 * beyond its own file, is a failure.
 */
export async function tabOf(browser, colorScheme = "dark") {
  const page = await browser.newPage({ offline: true, colorScheme });
  let [problems, url] = [[], ""];
  page.setDefaultTimeout(60_000);
  page.on("pageerror", (error) => problems.push(error.stack));
  page.on("console", (message) => problems.push(message.text()));
  page.on("dialog", (dialog) => problems.push(dialog.message()) && dialog.dismiss());
  page.on(
    "request",
    (request) => [url, "data:,"].some((own) => request.url().startsWith(own)) || problems.push(request.url()),
  );
  return async (path, use, viewport = { width: 1280, height: 900 }) => {
    [problems, url] = [[], pathToFileURL(path).href];
    try {
      await page.setViewportSize(viewport);
      await page.goto(url);
      await page.locator("main").waitFor();
      return await use(page);
    } finally {
      await page.goto("about:blank");
      assert.deepEqual(problems, []);
    }
  };
}
