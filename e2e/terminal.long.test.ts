import { requires } from "@nightjar/testing/requirements";
import { describe, expect, test, vi } from "vitest";
import which from "which";
import { hasChromium } from "./support/browser.ts";
import { pageFaults } from "./support/page-faults.ts";
import { write } from "./support/script.ts";
import { PHONE, Service } from "./support/service.ts";
import { diffIn } from "./support/task-page.ts";

vi.setConfig({ testTimeout: 400_000 });

const hasVim = requires("Vim", which.sync("vim", { nothrow: true }) !== null);

describe.runIf(hasChromium && hasVim)("taking over", () => {
  const service = new Service();

  test("an edit in vim outlasts a reload, is handed back, and is proved and pushed", async () => {
    const { git, ...made } = await service.addTask("List the prices", [
      { calls: [write("prices.txt", "tea 1\ncake 2\n")] },
      { text: "Listed the prices of tea and cake in `prices.txt`." },
    ]);
    await service.api.updateRepo(made.repoId, { checks: ["grep -q cake prices.txt"] });
    const task = await service.openTask(made);
    const { page } = task;
    const terminal = task.region("Terminal");
    const shows = (text: string | RegExp) => terminal.getByText(text).first().waitFor();
    await task.untilTurnsFinished(1);

    await task.button("Take over").click();
    await shows("/workspace");
    await page.keyboard.type("ls -la; git status -sb; echo ready$((1+1))\n");
    await shows("ready2");
    expect(await pageFaults(page)).toEqual([]);
    await page.keyboard.type("vim prices.txt\n");
    await shows("cake 2");
    await page.reload();
    await shows("cake 2");
    await page.keyboard.type("Goscone 3");
    await page.keyboard.press("Escape");
    await page.keyboard.type(":wq\n");
    await shows("ready2");
    await page.keyboard.press("Shift+Tab");
    const readOut = terminal.getByRole("listitem").filter({ hasText: "ready2" }).first();
    await page.keyboard.press("Enter");
    await readOut.waitFor({ state: "attached" });
    expect(await pageFaults(page)).toEqual([]);
    await page.keyboard.press("Enter");
    await readOut.waitFor({ state: "detached" });
    await page.keyboard.press("Shift+Tab");
    await expect
      .poll(() => task.button("Hand back").evaluate((button) => button.matches(":focus")))
      .toBe(true);

    const phone = await service.openTask(made, PHONE);
    await phone.region("Terminal").getByText("/workspace").first().waitFor();
    await page
      .getByRole("textbox", { name: "Terminal input" })
      .pressSequentially("echo nap$((1+1)); sleep 600\n");
    await shows("nap2");
    await phone.button("Ctrl-C").click();
    await shows("^C");
    expect(await pageFaults(phone.page)).toEqual([]);

    await task.button("Hand back").click();
    await task.untilSaid("The task has unproved changes");
    await task.activity.getByText("Admin handed the sandbox back.").click();
    await task.activity.getByText(/ready2/).waitFor();
    await task.activity.getByText("1 file changed by Admin in the terminal").click();
    await expect.poll(() => diffIn(task.activity).then(({ added }) => added)).toContain("scone 3");
    expect(await pageFaults(page)).toEqual([]);
    await task.button("Prove and deliver").click();
    await task.untilSaid("Admin asked to prove and deliver the changes.");
    await task.untilTurnsFinished(2);
    await task.untilVerdict("Verified");
    expect(await git.filesAt(made.branch)).toEqual({
      "README.md": "# Shop\n",
      "prices.txt": "tea 1\ncake 2\nscone 3\n",
    });
  });
});
