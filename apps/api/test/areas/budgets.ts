import { COMMAND, parkOn } from "../harness.ts";
import type { Area } from "./area.ts";

const SETTINGS = { limitUsd: 1000, timeZone: "Europe/Berlin", warnAtPercent: 75 };

export const budgets: Area = {
  async samples({ api, task: { teamId }, approvalId }) {
    await api.store.db.budget.deleteMany({ where: { teamId } });
    const { id } = await api.store.budgets.create({ teamId, period: "month", limitUsd: 1000 });
    return {
      createBudget: ["POST budgets", { teamId, period: "day", ...SETTINGS }],
      updateBudget: [`PATCH budgets/${id}`, SETTINGS],
      decideMany: ["POST inbox/decisions", { approvalIds: [approvalId], decision: "deny", note: "Not now" }],
    };
  },

  async tour({ api, task: { teamId } }, { budgets }) {
    const { id } = await budgets.createBudget({ teamId, period: "day", ...SETTINGS });
    await budgets.updateBudget(id, { limitUsd: 2000 });
    await budgets.listBudgets();
    await budgets.deleteBudget(id);
    const { approvalId } = await parkOn(api, COMMAND);
    await budgets.getInbox();
    await budgets.countInbox();
    await budgets.decideMany({ approvalIds: [approvalId], decision: "allow" });
  },
};
