import { cp, mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Page } from "playwright-core";
import { describe, expect, onTestFinished, test } from "vitest";
import { type ApiNode, createInstallation, signInAs } from "../apps/api/test/harness.ts";
import { hasChromium, launchProfile } from "./support/browser.ts";
import { pageFaults } from "./support/page-faults.ts";

/** In a profile on disk, since Chromium installs nothing from a private window. */
async function openApp() {
  const stack = new AsyncDisposableStack();
  onTestFinished(() => stack.disposeAsync());
  const folder = stack.adopt(await mkdtemp(join(tmpdir(), "nightjar-app-")), (made) =>
    rm(made, { recursive: true }),
  );
  const webDir = join(folder, "web");
  await cp(join(import.meta.dirname, "../apps/web/out"), webDir, { recursive: true });
  const installation = stack.use(await createInstallation({ webDir }));
  const api = await installation.addApi();
  const context = stack.use(await launchProfile(join(folder, "profile")));
  const cookies = (await signInAs(api, "member")).cookie.split("; ").map((pair) => pair.split("="));
  await context.addCookies(cookies.map(([name = "", value = ""]) => ({ name, value, url: api.url })));
  const page = await context.newPage();
  await page.goto(`${api.url}/inbox`);
  await page.evaluate(() => navigator.serviceWorker.ready.then(() => {}));
  return { api, installation, page, webDir };
}

const heading = (page: Page, name: string) => page.getByRole("heading", { name, exact: true }).waitFor();

async function statusOf(api: ApiNode, path: string): Promise<number> {
  return (await api.call(`GET ${path}`, undefined, {})).status;
}

describe.runIf(hasChromium)("the installable app", () => {
  test("Chromium would install it, the menu offers to, and it keeps clear of a notch", async () => {
    const { api, page } = await openApp();
    const devtools = await page.context().newCDPSession(page);
    expect(await devtools.send("Page.getInstallabilityErrors")).toEqual({ installabilityErrors: [] });
    const { errors, data = "" } = await devtools.send("Page.getAppManifest");
    expect(errors).toEqual([]);
    const { icons, shortcuts }: { icons: { src: string }[]; shortcuts: { url: string }[] } = JSON.parse(data);
    const appleIcon = await page.locator("link[rel=apple-touch-icon]").getAttribute("href");
    for (const path of [appleIcon ?? "", ...icons.map(({ src }) => src), ...shortcuts.map(({ url }) => url)])
      expect(await statusOf(api, path), path).toBe(200);

    await page.getByRole("button", { name: "Account and theme" }).click();
    await page.getByRole("menuitem", { name: "Install the app" }).waitFor();
    await page.getByText("Dark", { exact: true }).click();
    const colours = () =>
      page
        .locator("meta[name=theme-color]")
        .evaluateAll((all) => all.map((meta) => meta.getAttribute("content")));
    await expect.poll(colours).toEqual(["#17161f", "#17161f"]);

    await devtools.send("Emulation.setSafeAreaInsetsOverride", { insets: { top: 40, left: 30, bottom: 20 } });
    expect(await page.getByRole("banner").boundingBox()).toMatchObject({ x: 30, y: 40 });
    const { y = 0, height = 0 } = (await page.getByRole("main").boundingBox()) ?? {};
    expect(y + height).toBe((page.viewportSize()?.height ?? 0) - 20);
  });

  test("without the service it shows a plain page, keeps no reply, and comes back as the upgraded app", async () => {
    const { api, installation, page, webDir } = await openApp();
    expect((await page.reload())?.fromServiceWorker()).toBe(true);
    await heading(page, "Inbox");

    await api.stop();
    await page.reload();
    await heading(page, "Nightjar cannot be reached");
    expect(await pageFaults(page)).toEqual([]);
    expect(await page.evaluate(() => caches.keys())).toEqual([]);
    await expect((await page.context().newPage()).goto(`${api.url}/api/v1/me`)).rejects.toThrow(
      "ERR_CONNECTION_REFUSED",
    );

    const file = join(webDir, "inbox.html");
    await writeFile(file, (await readFile(file, "utf8")).replace("<head>", '<head><meta name="upgraded">'));
    await installation.addApi({ settings: { port: Number(new URL(api.url).port) } });
    await page.getByRole("link", { name: "Try again" }).click();
    await heading(page, "Inbox");
    expect(await page.locator("meta[name=upgraded]").count()).toBe(1);
  });
});
