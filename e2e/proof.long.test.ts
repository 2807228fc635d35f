import type { CreateRepoRequest } from "@nightjar/protocol";
import type { FixtureRepo } from "@nightjar/testing/git-fixtures";
import type { ScriptedReply } from "@nightjar/testing/model-server";
import type { BrowserContextOptions } from "playwright-core";
import { describe, expect, test } from "vitest";
import { hasChromium } from "./support/browser.ts";
import { pageFaults } from "./support/page-faults.ts";
import { PHONE, Service } from "./support/service.ts";
import { BREAK, doing, FIX, SHOP, UNIT_TESTS } from "./support/shop.ts";
import { TaskPage } from "./support/task-page.ts";

const DARK_PHONE = { ...PHONE, colorScheme: "dark" } as const;

describe.runIf(hasChromium)("the proof's panel and forms", () => {
  const service = new Service();

  async function start(
    prompt: string,
    replies: ScriptedReply[],
    fields: Partial<CreateRepoRequest> = {},
    options?: BrowserContextOptions,
  ): Promise<{ task: TaskPage; git: FixtureRepo }> {
    service.replies.set(prompt, replies);
    const { git, repo } = await service.addRepo({ checks: [UNIT_TESTS], repairRounds: 0, ...fields }, SHOP);
    return {
      git,
      task: await service.openTask(await service.api.createTask({ repoId: repo.id, prompt }), options),
    };
  }

  const unrun = { command: "false", name: "unbroken".repeat(10), paths: ["docs/**"] };
  test.each([
    ["Verified", FIX, [UNIT_TESTS, unrun], /1 test fixed.*1 check not run/],
    [
      "No new failures",
      "echo >> cart.js",
      [UNIT_TESTS],
      /1 test still fails, as on the base, and none was fixed/,
    ],
    ["Failing", BREAK, [UNIT_TESTS], /Fail on the change: .*an empty cart is free/],
    ["Failing", BREAK, [`grep ', 0)' cart.js # ${"unbroken".repeat(20)}`], /exit code 1.*Exit code only/],
    ["Not checked", FIX, [], /The repo has no checks/],
  ])("%s says why on a phone, and in the list (%#)", async (verdict, command, checks, why) => {
    const prompt = `Prove ${service.replies.size} for me`;
    const { task } = await start(prompt, doing(command), { checks }, DARK_PHONE);
    await task.untilTurnsFinished(1);
    await task.untilVerdict(verdict);
    expect(await task.proof.textContent()).toMatch(why);
    expect(await pageFaults(task.page)).toEqual([]);
    await task.button("Evidence").click();
    await task.region("Record").waitFor();
    expect(await pageFaults(task.page)).toEqual([]);
    await task.page.goto("/");
    await task.page.getByRole("link", { name: prompt }).getByText(verdict).waitFor();
  });

  test("a task that only answers has no panel", async () => {
    const { task } = await start("Just answer", [{ text: "It adds up." }]);
    await task.untilTurnsFinished(1);
    expect(await task.proof.count()).toBe(0);
  });

  test("a check's output shows while it runs", async () => {
    const checks = ["echo $((6 * 7)) so far; sleep infinity"];
    const { task } = await start("Prove slowly", doing(FIX), { checks });
    await task.activity.getByRole("figure", { name: "Live output" }).getByText("42 so far").waitFor();
    await task.untilSaid(/^On the (base|change)$/);
    await task.button("Cancel").click();
    await task.untilStatus("Cancelled");
    await task.activity.locator("summary", { hasText: /^Proof.*Stopped/ }).waitFor();
    expect(await task.proof.count()).toBe(0);
  });

  test("a failure goes back to the agent, and during the next turn the verdict is the earlier commit's", async () => {
    const repaired = [...doing(BREAK), ...doing(`git checkout cart.js && ${FIX}`)];
    const { task, git } = await start("Repair me", repaired, { repairRounds: 1 });
    await task.untilTurnsFinished(1);
    expect(
      await task.activity.locator("summary", { hasText: /^(Proof|Sent the)/ }).allTextContents(),
    ).toEqual([
      expect.stringMatching(/Sent back$/),
      "Sent the failures back to the agent",
      expect.stringMatching(/Verified$/),
    ]);
    const commit = await git.git("rev-parse", "--short=7", (await service.api.getTask(task.id)).branch);

    const answer = Promise.withResolvers<void>();
    service.replies.set("Why so?", [{ text: "It ignored quantities.", hold: answer.promise }]);
    await task.send("Why so?");
    await task.proof.getByText("Earlier commit").waitFor();
    answer.resolve();
    await task.untilTurnsFinished(2);
    expect(await task.proof.textContent()).toMatch(new RegExp(`^VerifiedThe check passes.*${commit} pushed`));
  });

  test("someone else's push makes the verdict stale, on the page and in the list", async () => {
    const { task, git } = await start("Go stale", doing(FIX), { checks: ["true"] });
    await task.untilTurnsFinished(1);
    const tip = await git.commit(
      { "notes.md": "Mine\n" },
      "Add notes",
      (await service.api.getTask(task.id)).branch,
    );
    await task.proof.getByText(`The branch has since moved to ${tip.slice(0, 7)}`).waitFor();
    await task.untilSaid("Someone else pushed");
    await task.page.goto("/");
    await task.page.getByRole("link", { name: /Go stale.*Verified, stale/ }).waitFor();
  });

  test("a push that is held back can be made later", async () => {
    const { task, git } = await start("Ask first", doing(FIX), { pushNeedsApproval: true });
    await task.region("Push this change?").getByText("Verified").waitFor();
    expect(await pageFaults(task.page)).toEqual([]);
    await task.button("Hold back").click();
    await task.untilTurnsFinished(1);
    await task.proof.getByText("held, since its push was not approved").waitFor();
    expect(await git.branches()).toEqual(["main"]);

    await task.button("Push it now").click();
    await task.untilTurnsFinished(2);
    expect(await git.branches()).toHaveLength(2);
    expect(await task.button("Push it now").count()).toBe(0);
  });

  test("choosing an attempt from its own page stops the one that is still at work", async () => {
    await service.addModel("slow");
    service.replies.set("Race", doing(FIX)).set("slow: Race", [{ pingsOnly: true }]);
    const { git, repo } = await service.addRepo({}, SHOP);
    const models = ["anthropic/scripted", "anthropic/slow"];
    const { attempts } = await service.api.createBestOf({
      repoId: repo.id,
      prompt: "Race",
      attempts: 2,
      models,
    });
    const task = await service.openTask(attempts[0]?.task ?? { id: "" }, DARK_PHONE);
    await task.button("Deliver this one").click();
    await task.page.getByText("1 attempt still at work will be cancelled").waitFor();
    await task.button("Choose and push").click();
    await task.page.getByRole("link", { name: "Compare the attempts" }).click();
    await task.page
      .getByRole("listitem", { name: "Attempt 2" })
      .getByText("Cancelled", { exact: true })
      .waitFor();
    await task.page.getByText("Pushed to").waitFor();
    expect(await git.branches()).toEqual(["main", attempts[0]?.task.branch]);
    expect(await pageFaults(task.page)).toEqual([]);
  });

  test("a check's options and the proof's settings are saved, and a bad one is marked", async () => {
    const { repo } = await service.addRepo({ checks: ["make", "make e2e"] });
    const page = await service.open(`/repos/${repo.id}`);
    const save = new TaskPage(page).button("Save");
    const row = page.getByRole("listitem").filter({ has: page.getByRole("textbox", { name: "Check 2" }) });
    await row.getByText("Options").click();
    await row.getByLabel("Folder").fill("../web");
    await row.getByLabel("Tier").selectOption("Full");
    await row.getByLabel("Only for changes to").fill("web/**\n");
    await page.getByText("Proof", { exact: true }).click();
    await page.getByLabel("Repair rounds").fill("0");
    await page.getByLabel("Ask before each push").check();
    await save.click();
    await row.getByText("must be a folder inside the repo").waitFor();
    expect(await row.getByLabel("Folder").getAttribute("aria-invalid")).toBe("true");
    expect(await pageFaults(page)).toEqual([]);

    await row.getByLabel("Folder").fill("web");
    await save.click();
    await expect
      .poll(() => service.api.getRepo(repo.id))
      .toMatchObject({
        checks: ["make", { command: "make e2e", folder: "web", tier: "full", paths: ["web/**"] }],
        repairRounds: 0,
        pushNeedsApproval: true,
      });
  });
});
