// The real binary and a real browser. UNPLAN names the binary, and CHROMIUM the browser if it is not on PATH.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { delimiter, join, resolve } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";

export const root = fileURLToPath(new URL("../..", import.meta.url));
const binary = resolve(process.env.UNPLAN ?? join(root, "target/debug/unplan"));
const { chromium } = createRequire(join(root, "web/package.json"))("playwright-core");
const folder = mkdtempSync(join(tmpdir(), "unplan-browser-"));
const servers = [];
let files = 0;

const onPath = process.env.PATH.split(delimiter).flatMap((it) =>
  ["chromium", "google-chrome"].map((name) => join(it, name)),
);
export const browser = await chromium.launch({
  executablePath: process.env.CHROMIUM ?? onPath.find(existsSync),
  args: ["--disable-gpu", "--disable-quic"],
});

export async function close() {
  await browser.close();
  await Promise.all(servers.map((server) => server.kill() && once(server, "exit")));
  rmSync(folder, { recursive: true });
}

export function file(name, content) {
  writeFileSync(join(folder, name), content);
  return join(folder, name);
}

const unplan = (...args) => execFileSync(binary, args, { cwd: root, maxBuffer: 1 << 28, stdio: "pipe" });

/** The address of a server over the lineage of `inputs`. */
export async function served(inputs, environment = {}) {
  const db = join(folder, `${files++}.db`);
  if (inputs.length) unplan("ingest", ...inputs, "--db", db);
  const server = spawn(binary, ["serve", "--db", db, "--port", "0"], { env: { ...process.env, ...environment } });
  servers.push(server);
  const [line] = await Promise.race([once(server.stdout, "data"), once(server.stderr, "data")]);
  return String(line).match(/http:\S+/)?.[0] ?? assert.fail(String(line));
}

/** The address of an offline file with the lineage of `inputs`. */
export const saved = (inputs) => pathToFileURL(file(`${files++}.html`, unplan(...inputs, "--format", "html"))).href;

/** A tab at `address`. The test fails if the page throws, breaks its policy, opens a dialog or calls elsewhere. */
export async function open(test, address, options = {}) {
  const page = await browser.newPage({ viewport: { width: 1440, height: 800 }, ...options });
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("dialog", (dialog) => faults.push(dialog.message()) && dialog.dismiss());
  page.on("console", (message) => /Content Security Policy/.test(message.text()) && faults.push(message.text()));
  page.on("request", (request) => request.url().startsWith(address.split("#")[0]) || faults.push(request.url()));
  test.after(async () => {
    await page.close();
    assert.deepEqual(faults, []);
  });
  await page.goto(address);
  return page;
}

/** Waits until `read` gives `expected`. */
export async function eventually(read, expected) {
  for (const deadline = Date.now() + 30_000; ; await new Promise((done) => setTimeout(done, 50))) {
    try {
      return assert.deepEqual(await read(), expected);
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
  }
}
