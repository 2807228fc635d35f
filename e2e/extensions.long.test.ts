import type { Locator, Page } from "playwright-core";
import { describe, expect, test } from "vitest";
import { hasChromium } from "./support/browser.ts";
import { pageFaults } from "./support/page-faults.ts";
import { PHONE, Service } from "./support/service.ts";

const VALUE = "a-value-to-keep-quiet";

function press(within: Page | Locator, name: string): Promise<void> {
  return within.getByRole("button", { name, exact: true }).click();
}

describe.runIf(hasChromium)("hooks and MCP credentials in the web app", () => {
  const service = new Service();

  test("an admin adds, changes and deletes a hook", async () => {
    const { repo } = await service.addRepo({ name: "shop" });
    const page = await service.open("/hooks");
    await page.getByText("No hooks yet").waitFor();
    await press(page, "Add hook");
    const dialog = page.getByRole("dialog");
    await dialog.getByLabel("Name").fill("Policy service");
    await dialog.getByLabel("Repo", { exact: true }).selectOption({ label: "shop" });
    await dialog.getByLabel("Matcher").fill("Bash(");
    await dialog.getByLabel("URL", { exact: true }).fill("https://policy.example.test/check");
    await dialog.getByLabel("Headers").fill(`Authorization: Bearer ${VALUE}`);
    await dialog.getByLabel("A failure blocks").check();
    await press(dialog, "Save hook");
    await dialog.getByText("neither a list of names nor a regular expression").waitFor();
    expect(await pageFaults(page)).toEqual([]);
    await dialog.getByLabel("Matcher").fill("Bash|mcp__.*");
    await press(dialog, "Save hook");

    await press(page, "Edit Policy service");
    await dialog.getByLabel("Switched on").uncheck();
    await press(dialog, "Save hook");
    await page.getByText("Off", { exact: true }).waitFor();
    expect((await service.api.extensions.listHooks()).items).toMatchObject([
      { repoId: repo.id, matcher: "Bash|mcp__.*", headerNames: ["Authorization"], failureBlocks: true },
    ]);
    const phone = await service.open("/hooks", PHONE);
    await phone.getByText("Policy service").waitFor();
    expect([await pageFaults(page), await pageFaults(phone)]).toEqual([[], []]);

    await press(page, "Delete Policy service");
    await press(dialog, "Delete");
    await page.getByText("No hooks yet").waitFor();
  });

  test("an admin stores and deletes a credential, whose value the page never shows", async () => {
    const { repo } = await service.addRepo();
    const page = await service.open(`/repos/${repo.id}`);
    const dialog = page.getByRole("dialog");
    await press(page, "Add credential");
    await dialog.getByLabel("Server URL").fill("https://mcp.example.test/mcp");
    await dialog.getByLabel("Value").fill(VALUE);
    expect(await pageFaults(page)).toEqual([]);
    await press(dialog, "Save credential");
    await dialog.waitFor({ state: "detached" });
    expect(await page.content()).not.toContain(VALUE);
    await press(page, "Delete authorization for https://mcp.example.test");
    await press(dialog, "Delete");
    await page.getByText("No credentials yet.").waitFor();
  });
});
