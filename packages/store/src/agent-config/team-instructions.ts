import type { Actor, TeamInstructions } from "@nightjar/protocol";
import type { Database } from "../database.ts";
import { NotFoundError } from "../errors.ts";

export class TeamInstructionTexts {
  readonly #db: Database;

  constructor(db: Database) {
    this.#db = db;
  }

  async get(teamId: string): Promise<TeamInstructions> {
    const team = await this.#db.team.findUnique({ where: { id: teamId }, select: { instructions: true } });
    if (!team) throw new NotFoundError("team", teamId);
    const { text = "", updatedBy = null, updatedAt } = team.instructions ?? {};
    return { text, updatedBy: updatedBy as Actor | null, updatedAt: updatedAt?.toISOString() ?? null };
  }

  async save(teamId: string, text: string, updatedBy: Actor): Promise<TeamInstructions> {
    await this.get(teamId);
    const fields = { text, updatedBy };
    await this.#db.teamInstructions.upsert({
      where: { teamId },
      create: { teamId, ...fields },
      update: fields,
    });
    return this.get(teamId);
  }
}
