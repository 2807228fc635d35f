import { type Actor, PLUGINS_PER_REPO, type Plugin } from "@nightjar/protocol";
import { v7 as newId } from "uuid";
import type { PluginFile, Plugin as Row } from "../../generated/client.ts";
import type { Database } from "../database.ts";
import { ConflictError, NotFoundError } from "../errors.ts";
import { lockRepo } from "../lock-repo.ts";

type FileFacts = Pick<PluginFile, "path" | "origin" | "isExecutable">;

export interface NewPlugin extends Omit<Plugin, "enabledAt"> {
  entry: Record<string, unknown>;
  files: (FileFacts & { bytes: Uint8Array })[];
}

export interface OpenPlugin extends Plugin {
  /** Another one each time it is enabled. */
  id: string;
  entry: Record<string, unknown>;
  files: FileFacts[];
  read(paths: string[]): Promise<Map<string, Uint8Array>>;
}

function toPlugin({ name, description, version, url, path, commit, enabledBy, enabledAt }: Row): Plugin {
  return {
    name,
    description,
    version,
    url,
    path,
    commit,
    enabledBy: enabledBy as Actor,
    enabledAt: enabledAt.toISOString(),
  };
}

/** Their files are kept here, so that no task depends on a plugin's remote. */
export class Plugins {
  readonly #db: Database;

  constructor(db: Database) {
    this.#db = db;
  }

  async list(repoId: string): Promise<Plugin[]> {
    return (await this.#db.plugin.findMany({ where: { repoId }, orderBy: { name: "asc" } })).map(toPlugin);
  }

  async open(repoId: string): Promise<OpenPlugin[]> {
    const rows = await this.#db.plugin.findMany({
      where: { repoId },
      orderBy: { name: "asc" },
      include: {
        files: { select: { path: true, origin: true, isExecutable: true }, orderBy: { path: "asc" } },
      },
    });
    return rows.map((row) => ({
      ...{ ...toPlugin(row), id: row.id, entry: JSON.parse(row.entry), files: row.files },
      read: async (paths) => {
        const files = await this.#db.pluginFile.findMany({
          where: { pluginId: row.id, path: { in: paths } },
        });
        return new Map(files.map(({ path, bytes }) => [path, bytes]));
      },
    }));
  }

  /** In the place of any with its name. */
  enable(repoId: string, { files, entry, ...fields }: NewPlugin): Promise<Plugin> {
    return this.#db.$transaction(async (tx) => {
      await lockRepo(tx, repoId);
      await tx.plugin.deleteMany({ where: { repoId, name: fields.name } });
      if ((await tx.plugin.count({ where: { repoId } })) >= PLUGINS_PER_REPO)
        throw new ConflictError(`A repo has at most ${PLUGINS_PER_REPO} plugins.`);
      const row = await tx.plugin.create({
        data: { id: newId(), repoId, ...fields, entry: JSON.stringify(entry) },
      });
      await tx.pluginFile.createMany({
        data: files.map((file) => ({ ...file, pluginId: row.id, bytes: new Uint8Array(file.bytes) })),
      });
      return toPlugin(row);
    });
  }

  async disable(repoId: string, name: string): Promise<void> {
    const { count } = await this.#db.plugin.deleteMany({ where: { repoId, name } });
    if (count === 0) throw new NotFoundError("plugin", name);
  }
}
