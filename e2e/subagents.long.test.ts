import type { ScriptedCall } from "@nightjar/testing/model-server";
import { describe, expect, test } from "vitest";
import { hasChromium } from "./support/browser.ts";
import { pageFaults } from "./support/page-faults.ts";
import { bash, read, write } from "./support/script.ts";
import { PHONE, Service } from "./support/service.ts";
import { TaskPage } from "./support/task-page.ts";

const PROMPT = "Add prices and taxes";

function job(description: string, more: object): ScriptedCall {
  return { name: "Agent", input: { description, prompt: `${description}, and report.`, ...more } };
}

describe.runIf(hasChromium)("subagents on a task's page", () => {
  const service = new Service();

  async function openAsViewer({ id, teamId }: { id: string; teamId: string }): Promise<TaskPage> {
    const teams = [{ teamId, role: "viewer" as const }];
    const { link } = await service.api.people.invite({ email: "viewer@example.test", teams });
    const page = await service.newPage({ ...PHONE, colorScheme: "dark", storageState: undefined });
    await page.request.post("/api/v1/auth/join", {
      data: { token: link.split("#token=")[1], name: "Viewer", password: "a long enough password" },
      headers: { origin: service.stack.url },
      failOnStatusCode: true,
    });
    await page.goto(`/tasks/${id}`);
    return new TaskPage(page);
  }

  test("each has a timeline inside its call, where a member and no viewer answers its approval", async () => {
    const isolated = { isolation: "worktree" };
    const jobs = [
      job("Find the shop's name", { subagent_type: "Explore" }),
      job("List the prices", isolated),
      job("List the taxes", isolated),
    ];
    const { replies } = service;
    replies.set(PROMPT, [
      { text: "Three parts, side by side.", calls: jobs },
      { calls: [bash("printf 'tea 1\\ntax 7\\n' > list")] },
      { text: "Both are listed." },
    ]);
    replies.set("Find the shop's name", [{ calls: [read("README.md")] }, { text: "It is called Shop." }]);
    replies.set("List the prices", [{ calls: [bash("echo tea 1 > list")] }, { text: "Prices are in list." }]);
    replies.set("List the taxes", [
      { calls: [write("../tmp/rate", "7\n")] },
      { calls: [bash("echo tax 7 | tee list")] },
      { text: "Taxes are in list." },
    ]);
    const hooks = { PostToolUse: [{ matcher: "Bash", hooks: [{ type: "command", command: "echo tidy" }] }] };
    const { repo } = await service.addRepo(
      { trusted: true, settings: { permissions: { ask: ["Bash(tee *)"] } } },
      { ".claude/settings.json": JSON.stringify({ hooks }) },
    );
    const made = await service.api.createTask({ repoId: repo.id, prompt: PROMPT });
    const task = await service.openTask(made);
    const taxes = task.activity.getByRole("article", { name: "Subagent: List the taxes" });
    await task.untilStatus("Needs");
    await taxes.getByText("Asked by the subagent general-purpose").waitFor();
    expect(await pageFaults(task.page)).toEqual([]);

    const viewer = await openAsViewer(made);
    await viewer.untilSaid("Asked by the subagent general-purpose");
    const controls = viewer.page.getByRole("button", { name: /^(Allow|Cancel|Send|Rewind or fork)/ });
    expect(await controls.count()).toBe(0);
    expect(await pageFaults(viewer.page)).toEqual([]);

    await taxes.getByRole("button", { name: "Allow", exact: true }).click();
    await task.untilTurnsFinished(1);
    expect(await task.activity.getByText("Taxes are in list.").count()).toBe(0);
    await taxes.getByText("1 conflict").click();
    await taxes.getByText("Taxes are in list.").waitFor();
    await taxes.getByText(/^PostToolUse hook .+ ran · /).click();
    await taxes.getByText("tidy", { exact: true }).waitFor();
    expect(await taxes.getByRole("button", { name: /^Rewind or fork/ }).count()).toBe(0);
    expect(await pageFaults(task.page)).toEqual([]);
  });
});
