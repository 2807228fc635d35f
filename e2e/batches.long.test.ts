import { describe, expect, test } from "vitest";
import { hasChromium } from "./support/browser.ts";
import { pageFaults } from "./support/page-faults.ts";
import { bash, write } from "./support/script.ts";
import { Service } from "./support/service.ts";

describe.skipIf(!hasChromium)("batches and schedules", { timeout: 300_000 }, () => {
  const service = new Service();

  test("a CSV becomes a batch whose second task builds on the first, and which its budget stops until resumed", async () => {
    const { api, replies } = service;
    const { git } = await service.addRepo({ name: "shop", checks: ["test -f a.txt"] });
    const costly = { usage: { inputTokens: 1000, outputTokens: 40_000 } };
    replies.set("Write the café’s menu", [
      { calls: [write("a.txt", "a\n")] },
      { text: "Written.", ...costly },
    ]);
    replies.set("Copy the menu", [{ calls: [bash("cp a.txt b.txt")], ...costly }, { text: "Copied." }]);

    const page = await service.open("/new-batch?from=csv");
    async function upload(text: string): Promise<void> {
      const file = {
        name: "night.csv",
        mimeType: "text/csv",
        buffer: Buffer.from(`\ufeff${text}`, "utf16le"),
      };
      await page.getByLabel("CSV file").setInputFiles(file);
      await page.getByRole("button", { name: "Add to the preview" }).click();
    }
    await upload("Repo;Task\r\nmall;Go\r\n");
    await page.getByText('Row 2: the team has no repo called "mall".').waitFor();
    await upload(
      "ID;Repo;Task;After\r\n1;shop;Not this one;\r\n2;shop;Write the café’s menu;\r\n3;shop;Copy it;2\r\n",
    );
    await page.getByRole("button", { name: "Remove task 1" }).click();
    await page.getByLabel("Prompt of task 2").fill("Copy the menu");
    await page.reload();
    await page.getByLabel("Budget, in US dollars").fill("0.7");
    expect(await pageFaults(page)).toEqual([]);
    await page.getByRole("button", { name: "Queue 2 tasks" }).click();

    await page.getByText("The rehearsal of shop found 1 problem").waitFor();
    await page.getByText("The budget is spent").waitFor();
    expect(await pageFaults(page)).toEqual([]);
    await page.getByRole("button", { name: "Resume batch, up to $2.00" }).click();
    await page.getByRole("img", { name: "2 finished" }).waitFor();
    const { entries } = await api.batches.getBatch(page.url().split("/").at(-1) ?? "");
    const [first, second] = entries.map(({ task }) => task);
    expect(second).toMatchObject({ baseBranch: first?.branch, baseCommit: first?.commit });
    expect(await git.git("show", `${second?.branch}:b.txt`)).toBe("a");
  });

  test("in a repo without a forge, deleting a branch frees its place under the cap", async () => {
    const { api, replies } = service;
    const { git, repo } = await service.addRepo();
    replies.set("Add a note", [{ calls: [write("note.txt", "a\n")] }, { text: "Added." }]);
    replies.set("Count the notes", [{ text: "None." }]);
    const tasks = ["Add a note", "Count the notes"].map((prompt) => ({ repoId: repo.id, prompt }));
    const { id, entries } = await api.batches.createBatch({
      name: "Notes",
      tasks,
      maxToReview: 1,
      rehearse: false,
    });
    const batch = expect.poll(() => api.batches.getBatch(id), { timeout: 120_000, interval: 500 });
    await batch.toMatchObject({ status: "waiting", toReview: 1, counts: { finished: 1, held: 1 } });
    await git.git("branch", "-D", entries[0]?.task.branch ?? "");
    await batch.toMatchObject({ status: "finished", toReview: 0 });
  });

  test("a schedule shows its runs as it is typed, and a worker fires it", async () => {
    await service.addRepo({ name: "docs" });
    service.replies.set("Look for dead links", [{ text: "There are none." }]);
    const page = await service.open("/schedules");
    await page.getByRole("button", { name: "New schedule" }).click();
    await page.getByLabel("Name").fill("Links");
    await page.getByLabel("Cron expression").fill("61 * * * *");
    await page.getByText("Invalid value for minute: 61").waitFor();
    await page.getByLabel("Cron expression").fill("* * * * *");
    await page.getByText("Every minute").waitFor();
    await page.getByLabel("Prompt of task 1").fill("Look for dead links");
    await page.getByLabel("Allowed hosts").fill("docs.example.test");
    expect(await pageFaults(page)).toEqual([]);
    await page.getByRole("button", { name: "Save schedule" }).click();

    await page.getByText("History · Last started").click({ timeout: 100_000 });
    await page.getByRole("button", { name: "Pause" }).click();
    await page.getByText("None while it is paused").waitFor();
    expect(await pageFaults(page)).toEqual([]);
    await page.getByRole("link", { name: "Open the batch" }).last().click();
    await page.getByRole("img", { name: "1 finished" }).waitFor();
  });
});
