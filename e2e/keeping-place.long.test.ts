import type { Locator, Page } from "playwright-core";
import { describe, expect, test } from "vitest";
import { hasChromium } from "./support/browser.ts";
import { bash, write } from "./support/script.ts";
import { PHONE, Service } from "./support/service.ts";

const topOf = async (locator: Locator) => (await locator.boundingBox())?.y ?? Number.NaN;

const echoes = (count: number) => Array.from({ length: count }, (_, n) => ({ calls: [bash(`echo ${n}`)] }));

/** Holds the matching requests until it is released. */
async function hold(page: Page, matches: (url: URL) => boolean) {
  const [asked, released] = [Promise.withResolvers<void>(), Promise.withResolvers<void>()];
  await page.route(matches, async (route) => {
    asked.resolve();
    await released.promise;
    await route.continue();
  });
  return { asked: asked.promise, release: released.resolve };
}

describe.runIf(hasChromium)("the app keeps a person's place", () => {
  const service = new Service();
  const untilFinished = (id: string) =>
    expect.poll(async () => (await service.api.getTask(id)).status).toBe("finished");

  test("a long task that is opened as it runs is followed, and earlier steps come in above the reader", async () => {
    const replies = [...echoes(200), { text: "All printed." }];
    const created = await service.addTask("Print numbers", replies, { limits: { maxSteps: 300 } });
    const untilStep = (step: number) =>
      expect.poll(async () => (await service.api.getTask(created.id)).steps).toBeGreaterThan(step);
    await untilStep(70);
    const task = await service.openTask(created);
    await untilStep(140);
    await task.untilTurnsFinished(1);
    await expect.poll(() => topOf(task.step(201))).toBeLessThan(900);
    expect(await task.button("Latest").count()).toBe(0);

    await task.page.reload();
    await task.step(160).waitFor();
    await task.page.mouse.move(400, 500);
    const more = task.activity.getByRole("button", { name: "Show earlier activity" });
    await expect.poll(() => task.page.mouse.wheel(0, -50_000).then(() => topOf(more))).toBeGreaterThan(100);
    const before = await topOf(task.step(160));
    await more.click();
    await task.step(100).waitFor();
    expect(await topOf(task.step(160))).toBeCloseTo(before, -1);
  });

  test("Back returns to the row that was opened, and a link to the list starts at its top", async () => {
    for (let n = 0; n < 8; n++)
      await untilFinished((await service.addTask(`Explain ${n}`, [{ text: "So." }])).id);
    const page = await service.open("/", { viewport: { width: 1360, height: 400 } });
    const row = page.getByRole("link", { name: "Explain 0" });
    await row.scrollIntoViewIfNeeded();
    const scrolled = await topOf(row);
    await row.click();
    await page.getByRole("region", { name: "Activity" }).waitFor();
    await page.goBack();
    await expect.poll(() => topOf(row)).toBe(scrolled);
    await page.goForward();
    await page.getByRole("region", { name: "Activity" }).waitFor();
    await page.getByRole("link", { name: "Tasks", exact: true }).click();
    expect(await topOf(row)).toBeGreaterThan(400);
  });

  test("a link that is followed just after typing a search still leads on", async () => {
    const { id } = await service.addTask("Explain the till", [{ text: "So." }]);
    await untilFinished(id);
    const page = await service.newPage({ serviceWorkers: "block" });
    await page.clock.install();
    await page.goto("/");
    const row = page.getByRole("link", { name: "Explain the till" });
    await row.waitFor();
    const next = await hold(page, ({ pathname }) => pathname.startsWith("/tasks/"));
    await page.clock.pauseAt(Date.now() + 60_000);
    await page.getByLabel("Search tasks").fill("till");
    await row.dispatchEvent("click");
    await page.clock.runFor(1000);
    await page.clock.resume();
    next.release();
    await page.waitForURL(`/tasks/${id}`);
    expect(await page.title()).not.toMatch(/^Tasks/);
  });

  test("a kept prompt keeps its repo and mode, and a late answer does not pull its author back", async () => {
    const { repo } = await service.addRepo({ name: "zoo" });
    await service.addRepo({ name: "abacus" });
    service.replies.set("Count the till", [{ text: "So." }]);
    const page = await service.open(`/new-task?repo=${repo.id}`, { serviceWorkers: "block" });
    await page.getByLabel("What should the agent do?").fill("Count the till");
    await page.getByText("Manual", { exact: true }).click();
    await page.goto("/new-task");
    const creation = await hold(page, ({ pathname, search }) => pathname === "/api/v1/tasks" && !search);
    await page.getByRole("button", { name: "Start task" }).click();
    await creation.asked;
    await page.getByRole("link", { name: "Tasks", exact: true }).click();
    await page.waitForURL("/");
    creation.release();
    await page.getByRole("listitem").filter({ hasText: "Count the till" }).getByText("Finished").waitFor();
    expect(new URL(page.url()).pathname).toBe("/");
    expect((await service.api.listTasks()).items[0]).toMatchObject({ mode: "default", repoId: repo.id });
    await page.goto("/new-task");
    expect(await page.getByRole("radio", { checked: true }).inputValue()).toBe("acceptEdits");
  });

  test("on a phone, a comment on the lowest line in view shows its buttons", async () => {
    const lines = Array.from({ length: 80 }, (_, n) => `line ${n + 1}\n`).join("");
    const created = await service.addTask("List lines", [
      { calls: [write("a.txt", lines)] },
      { text: "So." },
    ]);
    await untilFinished(created.id);
    const task = await service.openTask(created, PHONE);
    await task.button("Changes and details").tap();
    const line = task.changes.getByText("line 50", { exact: true });
    await line.evaluate((element) => element.scrollIntoView({ block: "end" }));
    await line.tap();
    await expect.poll(() => topOf(task.button("Done"))).toBeLessThan(PHONE.viewport.height - 30);
  });
});
