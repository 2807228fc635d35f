import type { Mode } from "@nightjar/protocol";
import type { Benchmark } from "../benchmark.ts";
import { judge, show } from "../figures.ts";
import { mustBe, repliesIn, type Service, startService } from "../service.ts";
import { CALLS, FILES, PROMPT } from "./task.ts";

const TARGET_PERCENT = 95;

/** Allows whatever is asked. The count stands only if the task then did its job. */
async function countPrompts(service: Service, mode: Mode, scope: "once" | "task"): Promise<number> {
  const { client, repo } = service;
  const { id } = await client.createTask({ repoId: repo.id, prompt: PROMPT, mode });
  let [asked, task] = [0, await service.settled(id)];
  while (task.reason?.code === "approval") {
    const { items } = await client.listApprovals({ taskId: id, status: "pending" });
    for (const approval of items) await client.decideApproval(approval.id, { decision: "allow", scope });
    asked += items.length;
    task = await service.settled(id);
  }
  mustBe("finished", task);
  if (task.verdict !== "verified") throw new Error(`The task's verdict is ${task.verdict}.`);
  return asked;
}

export const prompts: Benchmark<never> = {
  about: "counts the approvals that one edit-and-test task asks for, in acceptEdits and in Manual",
  flags: {},
  async run(): Promise<boolean> {
    await using service = await startService({
      files: FILES,
      script(request) {
        const call = CALLS[repliesIn(request)];
        return call ? { calls: [call] } : { text: "Totals are now in whole cents, and never negative." };
      },
    });
    await service.client.updateRepo(service.repo.id, { checks: ["npm test"], settings: {} });
    await service.start("worker");
    const manual = await countPrompts(service, "default", "once");
    const remembering = await countPrompts(service, "default", "task");
    const accepting = await countPrompts(service, "acceptEdits", "once");
    show("Tool calls", `${CALLS.length}`);
    show("Prompts in Manual, each allowed once", `${manual}`);
    show("Prompts in Manual, each allowed for the task", `${remembering}`);
    show("Prompts in acceptEdits", `${accepting}`);
    const percent = 100 * (1 - accepting / manual);
    return judge(
      "Fewer than in Manual",
      `${percent.toFixed(0)}%`,
      `at least ${TARGET_PERCENT}%`,
      percent >= TARGET_PERCENT,
    );
  },
};
