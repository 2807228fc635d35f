import type { Repo } from "@nightjar/protocol";
import type { Database } from "../database.ts";
import { InvalidFieldError } from "../errors.ts";
import { type TeamScope, within } from "../owners.ts";

/** The repo that a mention in a channel is about, unless it names one. */
export class SlackChannels {
  readonly #db: Database;

  constructor(db: Database) {
    this.#db = db;
  }

  /** Those that a mention can name. */
  repos(teams: TeamScope): Promise<Pick<Repo, "id" | "name" | "url">[]> {
    const select = { id: true, name: true, url: true };
    return this.#db.repo.findMany({ where: { teamId: within(teams) }, orderBy: { name: "asc" }, select });
  }

  /** Repos' ids by their channel's. */
  async defaults(): Promise<Map<string, string>> {
    const rows = await this.#db.$queryRaw<{ id: string; repoId: string }[]>`
      SELECT channel.id, "repoId" FROM slack_channels channel JOIN repos ON repos.id = "repoId"`;
    return new Map(rows.map(({ id, repoId }) => [id, repoId]));
  }

  async setDefault(workspaceId: string, id: string, repoId: string | null): Promise<void> {
    if (repoId === null) return void (await this.#db.slackChannel.deleteMany({ where: { id } }));
    if ((await this.#db.repo.count({ where: { id: repoId } })) === 0)
      throw new InvalidFieldError("repoId", "names no repo");
    await this.#db.slackChannel.upsert({
      where: { id },
      create: { id, workspaceId, repoId },
      update: { repoId },
    });
  }
}
