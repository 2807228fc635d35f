import { createRepo } from "@nightjar/testing/git-fixtures";
import { describe, expect, test } from "vitest";
import { hasChromium } from "./support/browser.ts";
import { pageFaults } from "./support/page-faults.ts";
import { Service } from "./support/service.ts";

const md = (front: string, body: string) => `---\n${front}\n---\n${body}\n`;

const FILES = {
  "CLAUDE.md": "Run `npm test` before you finish. See @docs/style.md and @docs/gone.md",
  "docs/style.md": "Prices are whole cents.",
  "web/CLAUDE.md": "Pages are static.",
  "web/cart.ts": "export const total = 0;\n",
  ".claude/rules/sql.md": md("paths: db/**/*.sql", "Never edit a migration."),
  ".claude/skills/release/SKILL.md": md(
    "description: Cuts a release and writes its notes\nmodel: opus",
    "Tag it.",
  ),
  ".claude/commands/ship.md": md(
    "description: Ships the branch to an environment\nargument-hint: [env]",
    "Ship to $0.",
  ),
  ".claude/commands/review.md": md("description: Reviews the change for risks", "Review it."),
  ".claude/agents/README.md": "# Agents",
};

describe.runIf(hasChromium)("a repo's agent configuration", () => {
  const service = new Service();

  test("a command is completed, its task shows its context, and people mend what it remembered", async () => {
    const { repo } = await service.addRepo({}, FILES);
    service.replies.set("Ship to staging.", [
      { calls: [{ name: "Read", input: { file_path: "web/cart.ts" } }] },
      { calls: [{ name: "Memory", input: { action: "add", text: "Staging is reset each night." } }] },
      { text: "Shipped." },
    ]);
    const page = await service.open(`/new-task?repo=${repo.id}`);
    const button = (name: string) => page.getByRole("button", { name, exact: true });
    const box = page.getByRole("textbox", { name: "What should the agent do?" });
    await box.pressSequentially("/");
    await expect.poll(() => page.getByRole("listbox").getByRole("option").count()).toBe(3);
    expect(await pageFaults(page)).toEqual([]);
    await page.keyboard.press("ArrowUp");
    await page.keyboard.press("Enter");
    await page.keyboard.type("staging");
    expect(await box.inputValue()).toBe("/ship staging");
    await page.keyboard.press("Control+Enter");

    await page.getByText("Shipped.").first().waitFor();
    await button("Context").locator("visible=true").click();
    const item = (text: string) =>
      page.getByRole("region", { name: "Context" }).getByRole("listitem").filter({ hasText: text });
    expect(await item("web/CLAUDE.md").innerText()).toMatch(/\d+ tokens\s+Loads when a file in web/);
    expect(await item("sql.md").innerText()).toContain("On demand");
    expect(await item("docs/gone.md").innerText()).toContain("There is no such file.");
    expect(await pageFaults(page)).toEqual([]);

    await page.goto(`/repos/${repo.id}`);
    const memory = page.getByRole("region", { name: "Text of the memory" });
    await button("Edit the memory").click();
    await page
      .getByRole("textbox", { name: "Markdown" })
      .fill("- Staging is reset each night.\n- <b>Ask</b> first.");
    await button("Save").locator("visible=true").last().click();
    await page.getByText("History").click();
    await page.getByRole("link", { name: "/ship staging" }).waitFor();
    await button("Revert change 1").click();
    await expect.poll(() => memory.innerText()).toBe("- <b>Ask</b> first.");

    await button("Edit the team's instructions").click();
    await page.getByRole("textbox", { name: "Markdown" }).fill("Write British English.");
    await page.keyboard.press("Control+Enter");
    await page.getByText("Saved by Admin").waitFor();

    const plugins = [
      { name: "lint", description: "Finds and mends faults of style", source: "./lint" },
      { name: "packed", description: "Comes from a registry", source: { source: "npm", package: "packed" } },
    ];
    const market = await createRepo(
      {
        ".claude-plugin/marketplace.json": JSON.stringify({ name: "team", plugins }),
        "lint/commands/fix.md": "Fix it.",
      },
      { parent: service.stack.folder },
    );
    await button("Show what loads").click();
    await button("Add or update").click();
    await page.getByText("There is no plugin or marketplace in this repo.").waitFor();
    await page.getByRole("textbox", { name: /Git URL of a marketplace/ }).fill(market.path);
    await button("Find plugins").click();
    await button("Enable lint").click();
    await page.getByRole("dialog").getByText("Enabled", { exact: true }).waitFor();
    expect(await pageFaults(page)).toEqual([]);
    await button("Close").click();
    await page
      .getByRole("region", { name: "Agent configuration" })
      .getByText("Plugins", { exact: true })
      .waitFor();
    expect(await pageFaults(page)).toEqual([]);
    await button("Disable lint").click();
    await button("Disable").click();
    await page.getByText("No plugin is enabled.").waitFor();
  });
});
