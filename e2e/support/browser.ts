import { join } from "node:path";
import { requires } from "@nightjar/testing/requirements";
import {
  type Browser,
  type BrowserContext,
  type BrowserContextOptions,
  chromium,
  type Page,
} from "playwright-core";
import { expect, onTestFinished } from "vitest";
import which from "which";

const WAIT_MS = 60_000;
const FAILURES_DIR = join(import.meta.dirname, "../../test-results");
/** Chromium logs each 4xx and each lost connection, which tests cause on purpose. */
const NETWORK_NOISE = /^(Failed to load resource|WebSocket connection to)/;

const executablePath = ["chromium", "chromium-browser"]
  .map((name) => which.sync(name, { nothrow: true }))
  .find((path) => path !== null);

export const hasChromium = requires("Chromium", executablePath !== undefined);

export function launchBrowser(args: string[] = []): Promise<Browser> {
  return chromium.launch({ executablePath, args });
}

export function launchProfile(folder: string): Promise<BrowserContext> {
  return chromium.launchPersistentContext(folder, { executablePath });
}

/**
 * A page for the current test. The test fails if the page throws, breaks its content security policy or asks
 * another origin for anything. A failed test leaves a screenshot in test-results/.
 */
export async function openPage(
  browser: Browser,
  options: BrowserContextOptions & { baseURL: string },
): Promise<Page> {
  const context = await browser.newContext({
    viewport: { width: 1360, height: 900 },
    reducedMotion: "reduce",
    ...options,
  });
  context.setDefaultTimeout(WAIT_MS);
  const faults: string[] = [];
  context.on("weberror", (error) => faults.push(String(error.error())));
  context.on("console", (message) => {
    if (message.type() === "error" && !NETWORK_NOISE.test(message.text())) faults.push(message.text());
  });
  context.on("request", (request) => {
    if (new URL(request.url()).origin !== options.baseURL) faults.push(`Requested ${request.url()}`);
  });
  const page = await context.newPage();
  onTestFinished(async ({ task }) => {
    if (task.result?.state === "fail")
      await page.screenshot({ path: join(FAILURES_DIR, `${task.name.replace(/\W+/g, "-")}.png`) });
    await context.close();
    expect(faults).toEqual([]);
  });
  return page;
}
