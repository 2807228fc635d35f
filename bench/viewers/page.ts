import { setTimeout as sleep } from "node:timers/promises";
import type { Browser, Page } from "playwright-core";
import { type Service, until } from "../service.ts";

const WAIT_MS = 120_000;
const WHEEL_TURNS = 120;
const PIXELS_A_TURN = 60;

const PIXELS_BELOW = `(({ scrollHeight, scrollTop, clientHeight }) => scrollHeight - scrollTop - clientHeight)(
  document.querySelector('[aria-label="Activity"] > div'))`;

/** Notes when each step is painted, by the wall clock. A timer that is set in a frame runs after its paint. */
const WATCH_STEPS = `
  window.paintedAtMs = {};
  const seen = new Set();
  new MutationObserver(() => {
    const labels = [...document.querySelectorAll('article[aria-label^="Step "]')].map((step) => step.ariaLabel);
    const fresh = labels.filter((label) => !seen.has(label) && seen.add(label));
    if (fresh.length > 0)
      requestAnimationFrame(() => setTimeout(() => fresh.forEach((label) => (paintedAtMs[label] = Date.now()))));
  }).observe(document, { childList: true, subtree: true });`;

const WATCH_FRAMES = `
  window.frameTimesMs = [];
  requestAnimationFrame(function onFrame(ms) { frameTimesMs.push(ms); requestAnimationFrame(onFrame); });`;

/** A task's page in a signed-in browser with an empty cache. */
export class TaskTab implements AsyncDisposable {
  readonly #page: Page;

  private constructor(page: Page) {
    this.#page = page;
  }

  static async open(browser: Browser, { api, cookie }: Service, taskId: string): Promise<TaskTab> {
    const context = await browser.newContext({ viewport: { width: 1360, height: 900 } });
    context.setDefaultTimeout(WAIT_MS);
    const cookies = cookie.split("; ").map((pair) => pair.split("="));
    await context.addCookies(cookies.map(([name = "", value = ""]) => ({ name, value, url: api.url })));
    await context.addInitScript(WATCH_STEPS);
    const page = await context.newPage();
    await page.goto(`${api.url}/tasks/${taskId}`, { waitUntil: "commit" });
    return new TaskTab(page);
  }

  navigatedAtMs(): Promise<number> {
    return this.#page.evaluate("performance.timeOrigin");
  }

  untilShown(): Promise<void> {
    return this.#page.getByRole("region", { name: "Activity", exact: true }).waitFor();
  }

  async paintedAtMs(step: number): Promise<number> {
    const deadline = Date.now() + WAIT_MS;
    while (Date.now() < deadline) {
      const atMs = await this.#page.evaluate<number | undefined>(`window.paintedAtMs?.["Step ${step}"]`);
      if (atMs) return atMs;
      await sleep(200);
    }
    throw new Error(`The page never showed step ${step}.`);
  }

  /** The page begins with the latest entries only. Gives the number of steps that it then holds. */
  async showEarlier(steps: number): Promise<number> {
    const shown = this.#page.locator('article[aria-label^="Step "]');
    const more = this.#page.locator("button", { hasText: "Show earlier activity" });
    while ((await shown.count()) < steps && (await more.count()) > 0) await more.dispatchEvent("click");
    return shown.count();
  }

  /** Scrolls up with the wheel, and gives the time from each frame to the next. */
  async scroll(): Promise<number[]> {
    const pixelsBelow = (): Promise<number> => this.#page.evaluate(PIXELS_BELOW);
    await until("the page rests at its end", async () => (await pixelsBelow()) < PIXELS_A_TURN);
    await this.#page.mouse.move(400, 500);
    await this.#page.evaluate(WATCH_FRAMES);
    for (let turn = 0; turn < WHEEL_TURNS; turn++) await this.#page.mouse.wheel(0, -PIXELS_A_TURN);
    const timesMs = await this.#page.evaluate<number[]>("frameTimesMs");
    const pixels = await pixelsBelow();
    if (pixels < (WHEEL_TURNS * PIXELS_A_TURN) / 4)
      throw new Error(`The page scrolled only ${pixels} pixels.`);
    return timesMs.slice(1).map((ms, index) => ms - (timesMs[index] ?? 0));
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.#page.context().close();
  }
}
