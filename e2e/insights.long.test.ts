import { readFile } from "node:fs/promises";
import { describe, expect, test } from "vitest";
import { hasChromium } from "./support/browser.ts";
import { pageFaults } from "./support/page-faults.ts";
import { bash } from "./support/script.ts";
import { PHONE, Service } from "./support/service.ts";

describe.runIf(hasChromium)("the dashboard, insights and audit pages", () => {
  const service = new Service();

  async function answered(prompt: string): Promise<void> {
    const { id } = await service.addTask(prompt, [{ text: "It rounds down." }]);
    await expect.poll(async () => (await service.api.getTask(id)).status).toBe("finished");
  }

  test("the dashboard follows tasks live, and its search and filters survive a reload", async () => {
    const page = await service.open("/");
    await page.getByRole("region", { name: "Workers" }).getByText("2 of 2 free").waitFor();
    await service.addTask("Tidy the till", [{ calls: [bash("touch a")] }], { mode: "default" });
    await page.getByRole("region", { name: "Waiting", exact: true }).getByText("Tidy the till").waitFor();
    await answered("Explain the rounding");
    await answered("Explain the refunds");

    const rows = page.getByRole("region", { name: "Tasks", exact: true }).getByRole("listitem");
    await page.getByLabel("Search tasks").pressSequentially("expl round");
    await page.getByRole("button", { name: "Filters" }).click();
    await page.getByLabel("Verdict").selectOption("noChange");
    await page.waitForURL(
      (url) => url.searchParams.get("q") === "expl round" && url.searchParams.has("verdict"),
    );
    await page.reload();
    await expect.poll(() => rows.allInnerTexts()).toEqual([expect.stringContaining("Explain the rounding")]);
    expect(await pageFaults(page)).toEqual([]);
    await page.getByLabel("To", { exact: true }).fill("2020-01-01");
    await page.getByText("No task matches").waitFor();
    await page.getByRole("button", { name: "Clear" }).click();
    await expect.poll(() => rows.count()).toBe(2);
    expect(await page.getByLabel("Search tasks").inputValue()).toBe("");
  });

  test("the charts have their figures as tables, on a phone in the dark too", async () => {
    await answered("Explain the taxes");
    const page = await service.open("/insights?days=7", {
      ...PHONE,
      colorScheme: "dark",
      timezoneId: "Asia/Kolkata",
    });
    await page.getByLabel("Group by").selectOption("person");
    await page.waitForURL(/by=person/);
    await page.getByRole("table", { name: "Totals by person" }).waitFor();
    await page.getByRole("region", { name: "Spend" }).getByText("Figures").click();
    const days = page.getByRole("table", { name: "Spend" }).locator("tbody tr");
    await expect.poll(() => days.count()).toBe(7);
    const spent = (await days.allInnerTexts()).map((text) => !text.endsWith("$0.00"));
    expect([spent.slice(0, 5).includes(true), spent.includes(true)]).toEqual([false, true]);
    expect(await pageFaults(page)).toEqual([]);
  });

  test("an admin finds a change in the audit log, and exports what was found", async () => {
    const { repo } = await service.addRepo({ name: "ledger" });
    await service.api.updateRepo(repo.id, { trusted: true });
    const page = await service.open("/audit?q=ledger+trusted&action=updateRepo");
    await page.getByRole("list", { name: "Entries" }).getByText("Update repo").click();
    expect(await page.getByRole("definition").first().innerText()).toMatch(/−\s+false\s+\+\s+true/);
    expect(await pageFaults(page)).toEqual([]);
    const download = page.waitForEvent("download");
    await page.getByRole("link", { name: "Export these entries as JSONL" }).click();
    const exported = await readFile(await (await download).path(), "utf8");
    expect(JSON.parse(exported)).toMatchObject({ action: "updateRepo", target: { id: repo.id } });
  });
});
