import { describe, expect, test } from "vitest";
import { hasChromium } from "./support/browser.ts";
import { pageFaults } from "./support/page-faults.ts";
import { write } from "./support/script.ts";
import { Service } from "./support/service.ts";
import { diffIn } from "./support/task-page.ts";

describe.runIf(hasChromium)("a review", () => {
  const service = new Service();

  test("comments outlast a reload and become a turn, whose changes show alone, and the base is merged", async () => {
    const { git, ...made } = await service.addTask("List the prices", [
      { calls: [write("prices", "tea 1\ncake 2\n")] },
      { text: "Listed." },
    ]);
    service.replies.set("Cake costs 3", [
      { calls: [write("prices", "tea 1\ncake 3\n")] },
      { text: "Mended." },
    ]);
    const task = await service.openTask(made);
    const { page, changes } = task;
    await task.untilTurnsFinished(1);

    await changes.getByText("tea 1").click();
    await page.keyboard.type("Never mind");
    await page.keyboard.press("Escape");
    await page.keyboard.press("ArrowDown");
    await page.keyboard.press("Enter");
    await page.keyboard.type("Cake costs");
    await page.reload();
    await task.button("Remove the comment on line 1").click();
    await task.button("Edit the comment on line 2").click();
    await page.keyboard.type(" 3");
    expect(await pageFaults(page)).toEqual([]);
    await page.getByRole("textbox", { name: "Overall comment" }).fill("Almost.");
    await task.button("Send 1 comment").click();

    await task.untilTurnsFinished(2);
    expect(service.model.requests.at(-1)?.messages.map(({ text }) => text)).toContain(
      'Address a review comment\n\nAlmost.\n\nOn prices, line 2, which reads "cake 2":\nCake costs 3',
    );
    expect(await page.getByRole("form", { name: "Review" }).count()).toBe(0);
    await task.button("Since the last turn").click();
    await expect.poll(() => diffIn(changes)).toEqual({ removed: ["cake 2"], added: ["cake 3"] });

    const base = await git.commit({ "README.md": "# Café\n" });
    await task.button("Update from base").click();
    await task.untilTurnsFinished(3);
    await changes.getByText("No files have changed in this turn.").waitFor();
    expect(await git.git("rev-parse", `${made.branch}^2`)).toBe(base);
  });
});
