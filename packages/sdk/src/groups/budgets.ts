import type {
  Budget,
  CreateBudgetRequest,
  DecideManyRequest,
  DecisionResult,
  Inbox,
  InboxCount,
  Page,
  UpdateBudgetRequest,
} from "@nightjar/protocol";
import { type CreateOptions, route } from "../http.ts";
import { Group } from "./group.ts";

/** Budgets, and the inbox. */
export class BudgetsCalls extends Group {
  listBudgets(): Promise<Page<Budget>> {
    return this.http.get("/budgets");
  }

  createBudget(request: CreateBudgetRequest, options?: CreateOptions): Promise<Budget> {
    return this.http.create("/budgets", request, options);
  }

  updateBudget(id: string, changes: UpdateBudgetRequest): Promise<Budget> {
    return this.http.write("PATCH", route`/budgets/${id}`, changes);
  }

  deleteBudget(id: string): Promise<void> {
    return this.http.delete(route`/budgets/${id}`);
  }

  getInbox(): Promise<Inbox> {
    return this.http.get("/inbox");
  }

  countInbox(): Promise<InboxCount> {
    return this.http.get("/inbox/count");
  }

  decideMany(request: DecideManyRequest): Promise<Page<DecisionResult>> {
    return this.http.write("POST", "/inbox/decisions", request);
  }
}
