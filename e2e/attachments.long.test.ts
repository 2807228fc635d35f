import { ATTACHMENT_LIMITS } from "@nightjar/protocol";
import type { Page } from "playwright-core";
import { describe, expect, test } from "vitest";
import { hasChromium } from "./support/browser.ts";
import { pageFaults } from "./support/page-faults.ts";
import { PHONE, Service } from "./support/service.ts";
import { TaskPage } from "./support/task-page.ts";

const ODD_NAME = "<b>報告<b> with a name that is far too long for one line of a phone.svg";

async function choose(page: Page, ...files: [name: string, buffer: Buffer][]): Promise<void> {
  const chooser = page.waitForEvent("filechooser");
  await page.getByRole("button", { name: "Attach files" }).click();
  await (await chooser).setFiles(files.map(([name, buffer]) => ({ name, buffer, mimeType: "" })));
}

/** At the focused element, as the browser does. A PNG is drawn, since only pixels can be scaled down. */
function hand(page: Page, how: "paste" | "drop", name: string, widthPixels = 0): Promise<void> {
  return page.evaluate(
    async ([how, name, width]) => {
      const canvas = new OffscreenCanvas(width, 200);
      canvas.getContext("2d")?.fillRect(0, 0, width, 100);
      const content = width > 0 ? await canvas.convertToBlob() : new Blob(["Some text"]);
      const data = new DataTransfer();
      data.items.add(new File([content], name, { type: content.type }));
      const init = { bubbles: true, cancelable: true, clipboardData: data, dataTransfer: data };
      document.activeElement?.dispatchEvent(
        how === "paste" ? new ClipboardEvent(how, init) : new DragEvent(how, init),
      );
    },
    [how, name, widthPixels] as const,
  );
}

describe.runIf(hasChromium)("attaching files in the web app", () => {
  const service = new Service();
  const picked = (page: Page) => page.getByRole("list", { name: "Files to attach" });
  const widthOf = (page: Page, name: string) =>
    page.getByRole("img", { name }).evaluate((image: HTMLImageElement) => image.naturalWidth);

  test("by button, paste and drop, with a prompt and a follow-up, through a reload", async () => {
    service.replies
      .set("The total is wrong", [{ text: "I see it." }])
      .set("And this", [{ text: "Seen too." }]);
    await service.addRepo();
    const page = await service.open("/new-task");
    const start = page.getByRole("button", { name: "Start task" });
    await page.getByLabel("What should the agent do?").fill("The total is wrong");
    await hand(page, "paste", "pasted.png", 320);
    await picked(page).locator("img").waitFor();
    await hand(page, "drop", "crash.log");
    await choose(
      page,
      [ODD_NAME, Buffer.from("<svg><script>alert(1)</script></svg>")],
      ["core.dump", Buffer.alloc(ATTACHMENT_LIMITS.uploadBytes + 1)],
    );
    await picked(page).getByText("Over the limit of 20 MiB.").waitFor();
    await picked(page).getByText("36 B").waitFor();
    expect([await start.isDisabled(), await pageFaults(page)]).toEqual([true, []]);
    await page.getByRole("button", { name: "Remove core.dump" }).click();
    await page.getByRole("button", { name: "Remove crash.log" }).click();
    await page.reload();
    await start.click();

    const task = new TaskPage(page);
    await task.untilTurnsFinished(1);
    const sent = task.activity.getByRole("list", { name: "Attached files" });
    await expect.poll(() => widthOf(page, "pasted.png")).toBe(320);
    expect(await sent.getByRole("link").count()).toBe(2);
    const download = page.waitForEvent("download");
    await sent.getByText(ODD_NAME).click();
    expect((await download).suggestedFilename()).toContain("報告");

    await task.messageBox.focus();
    await hand(page, "paste", "panorama.png", 9000);
    await picked(page).locator("img").waitFor();
    await task.send("And this");
    await task.untilTurnsFinished(2);
    await expect.poll(() => widthOf(page, "panorama-smaller.jpg")).toBe(2000);
    expect(await picked(page).count()).toBe(0);
    expect(JSON.stringify(service.model.requests.at(-1)?.body).match(/image\/\w+/g)).toEqual([
      "image/png",
      "image/jpeg",
    ]);

    const phone = await service.openTask(task, { ...PHONE, colorScheme: "dark" });
    await choose(phone.page, [ODD_NAME, Buffer.from("text")]);
    await picked(phone.page).getByText("4 B").waitFor();
    expect([await pageFaults(page), await pageFaults(phone.page)]).toEqual([[], []]);
  });

  test("keeps a file that is picked while the task is being made, and says so", async () => {
    service.replies.set("Read the log", [{ text: "Read." }]);
    await service.addRepo();
    const page = await service.open("/new-task");
    await page.getByLabel("What should the agent do?").fill("Read the log");
    await choose(page, ["early.log", Buffer.from("early")]);
    await page.route("**/api/v1/tasks", async (route) => {
      await choose(page, ["late.log", Buffer.from("late")]);
      await picked(page).getByText("4 B").waitFor();
      await route.continue();
    });
    await page.getByRole("button", { name: "Start task" }).click();
    await page.getByText("late.log was picked too late").waitFor();
    await page.getByRole("list", { name: "Attached files" }).getByText("early.log").waitFor();
    await page.goto("/new-task");
    await expect.poll(() => picked(page).locator("bdi").allTextContents()).toEqual(["late.log"]);
  });
});
