import { describe, expect, test } from "vitest";
import { hasChromium } from "./support/browser.ts";
import { pageFaults } from "./support/page-faults.ts";
import { ADMIN, Service } from "./support/service.ts";
import { CLAIM, doing, FIX, SHOP, SKIP_THE_TEST, UNIT_TESTS } from "./support/shop.ts";
import { diffIn, TaskPage } from "./support/task-page.ts";

/** Two proofs at once start several sandboxes, which takes long on a busy machine. */
const PROVING_MS = 180_000;

describe.runIf(hasChromium)("proof in the web app", { timeout: 2 * PROVING_MS }, () => {
  const service = new Service();

  test("of two attempts that claim success, the honest one ranks first and is the only one pushed", async () => {
    const prompt = "Count quantities";
    await service.addModel("honest");
    service.replies.set(prompt, doing(SKIP_THE_TEST)).set(`honest: ${prompt}`, doing(FIX));
    const { git, repo } = await service.addRepo({ checks: [UNIT_TESTS], repairRounds: 0 }, SHOP);
    const page = await service.open("/new-task");
    const task = new TaskPage(page);
    await page.getByLabel("What should the agent do?").fill(prompt);
    await page.getByLabel("Attempts").selectOption("Best of 2");
    await page.getByLabel("Model of attempt 2").selectOption("anthropic/honest");
    await task.button("Start 2 attempts").click();

    const cards = page.getByRole("listitem", { name: /^Attempt \d/ });
    await task.button("Deliver this one").nth(1).waitFor({ timeout: PROVING_MS });
    expect(await cards.allTextContents()).toEqual([
      expect.stringMatching(/^Attempt 2Rank 1honestVerified.*1 test fixed.*with a better verdict/),
      expect.stringMatching(/^Attempt 1Rank 2scriptedNeeds review.*Skips a test/),
    ]);
    await expect
      .poll(async () => (await diffIn(task.region("Changes of attempt 2"))).added)
      .toEqual([expect.stringContaining("item.quantity")]);
    expect(await git.branches()).toEqual(["main"]);
    expect(await pageFaults(page)).toEqual([]);

    const teams = [{ teamId: repo.teamId, role: "viewer" as const }];
    const { link } = await service.api.people.invite({ email: "viewer@example.test", teams });
    const viewer = await service.open(link, { storageState: undefined });
    await viewer.getByLabel("Name", { exact: true }).fill("Viewer");
    await viewer.getByLabel("Password", { exact: true }).fill(ADMIN.password);
    await viewer.getByRole("button", { name: "Create account" }).click();
    await viewer.waitForURL("/");
    await viewer.goto(page.url());
    await viewer.getByText("Rank 2").waitFor();
    expect(await viewer.getByRole("button", { name: "Deliver this one" }).count()).toBe(0);

    // The cause is in view at once, and the agent's word only among the evidence, labelled.
    await page.getByRole("link", { name: "Attempt 1" }).click();
    await task.untilVerdict("Needs review");
    expect(await task.proof.getByRole("listitem").allTextContents()).toEqual([
      expect.stringMatching(/Unit tests.*the total counts quantities/),
      expect.stringMatching(/^Skips a test cart.test.js:6/),
    ]);
    expect(await task.proof.textContent()).not.toContain(CLAIM);
    await task.button("Evidence").click();
    await task.proof.getByRole("figure", { name: "The agent's own account" }).getByText(CLAIM).waitFor();
    await task.proof
      .getByRole("figure", { name: "with the base's tests" })
      .getByText("250 == 750")
      .first()
      .waitFor();
    expect(await pageFaults(page)).toEqual([]);

    await page.getByRole("link", { name: "Compare the attempts" }).click();
    await cards.first().getByRole("button", { name: "Deliver this one" }).click();
    await task.button("Choose and push").click();
    const branch = await cards
      .first()
      .getByText(/^nightjar\//)
      .innerText();
    expect(await task.button("Deliver this one").count()).toBe(0);
    expect(await git.branches()).toEqual(["main", branch]);
    expect((await git.filesAt(branch))["cart.js"]).toContain("item.quantity");

    await page.getByRole("link", { name: "Attempt 2" }).click();
    await page.getByText("Attempt 2 of 2, chosen").waitFor();
    await task.proof.getByText(`${await git.git("rev-parse", "--short=7", branch)} pushed`).waitFor();
  });
});
