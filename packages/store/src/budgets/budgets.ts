import {
  type Budget,
  budgetName,
  type CreateBudgetRequest,
  DEFAULT_WARN_AT_PERCENT,
  type UpdateBudgetRequest,
} from "@nightjar/protocol";
import { v7 as newId } from "uuid";
import { Prisma } from "../../generated/client.ts";
import type { Database } from "../database.ts";
import { ConflictError, InvalidFieldError, NotFoundError } from "../errors.ts";
import type { TeamScope } from "../owners.ts";
import { announce } from "../reports/announce.ts";
import { heldBy, readBudgets } from "./standing.ts";
import { BUDGET_CODE, warningsOf } from "./wording.ts";

/** Spend is filed under the start of its quarter of an hour, so this reaches back at least that long. */
const SPENT_LATELY = Prisma.sql`
  EXISTS (SELECT FROM spend WHERE "teamId" = b."teamId" AND at > now() - interval '30 minutes') OR
  EXISTS (SELECT FROM spend WHERE "userId" = b."userId" AND at > now() - interval '30 minutes')`;
/** A budget that is set below what is spent stops tasks before they spend anything. */
const HAS_WAITING_TASKS = Prisma.sql`
  EXISTS (SELECT FROM tasks WHERE status = 'waiting' AND progress->'reason'->>'code' = ${BUDGET_CODE}
    AND (tasks."teamId" = b."teamId" OR "createdById" = b."userId"))`;

export class Budgets {
  readonly #db: Database;

  constructor(db: Database) {
    this.#db = db;
  }

  /** Those of these teams and this person. Without a scope, everyone's. */
  list(teams?: TeamScope, userId?: string | null): Promise<Budget[]> {
    return readBudgets(this.#db, teams ? heldBy(teams, userId ? [userId] : []) : Prisma.sql`true`);
  }

  async get(id: string, at?: Date): Promise<Budget> {
    const [budget] = await readBudgets(this.#db, Prisma.sql`b.id = ${id}`, at);
    if (!budget) throw new NotFoundError("budget", id);
    return budget;
  }

  async create(request: CreateBudgetRequest): Promise<Budget> {
    const { timeZone = "UTC", warnAtPercent = DEFAULT_WARN_AT_PERCENT } = request;
    const name = await this.#holderName(request);
    await this.#requireZone(request.timeZone);
    const data = { ...request, id: newId(), timeZone, warnAtPercent };
    const { count } = await this.#db.budget.createMany({ data, skipDuplicates: true });
    if (count === 0)
      throw new ConflictError(`${name} already has a ${budgetName(request)}. Change that one.`);
    return this.get(data.id);
  }

  async update(id: string, changes: UpdateBudgetRequest): Promise<Budget> {
    await this.#requireZone(changes.timeZone);
    await this.#db.budget.updateMany({ where: { id }, data: changes });
    return this.get(id);
  }

  async remove(id: string): Promise<void> {
    const { count } = await this.#db.budget.deleteMany({ where: { id } });
    if (count === 0) throw new NotFoundError("budget", id);
  }

  /** Any number of processes may run it at once: each warning has its key. */
  async warn(): Promise<void> {
    const budgets = await readBudgets(this.#db, Prisma.sql`${SPENT_LATELY} OR ${HAS_WAITING_TASKS}`);
    for (const warning of budgets.flatMap(warningsOf))
      await this.#db.$transaction((tx) => announce(tx, warning));
  }

  async #holderName({ teamId, userId }: CreateBudgetRequest): Promise<string> {
    if (teamId && userId) throw new InvalidFieldError("userId", "cannot be given together with teamId");
    if (userId) {
      const user = await this.#db.user.findUnique({ where: { id: userId } });
      if (!user) throw new InvalidFieldError("userId", "names no person");
      return user.name;
    }
    if (!teamId) throw new InvalidFieldError("teamId", "is required, unless userId is given");
    const team = await this.#db.team.findUnique({ where: { id: teamId } });
    if (!team) throw new InvalidFieldError("teamId", "names no team");
    return team.name;
  }

  /** The periods are worked out by Postgres, so its list is the one that counts. */
  async #requireZone(name: string | undefined): Promise<void> {
    if (name === undefined) return;
    const found = await this.#db.$executeRaw`SELECT FROM pg_timezone_names WHERE name = ${name} LIMIT 1`;
    if (found === 0) throw new InvalidFieldError("timeZone", "is not a time zone that the database knows");
  }
}
