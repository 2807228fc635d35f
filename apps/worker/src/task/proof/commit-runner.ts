import { isDeepStrictEqual } from "node:util";
import { buildsTheProject, type RepoFiles, setupInputs } from "@nightjar/environment";
import type { Mix, Runner, Session } from "@nightjar/proof";
import { type Subject, WORKSPACE_DIR } from "@nightjar/protocol";
import type { Candidate } from "@nightjar/workspace";
import type { RunContext } from "../context.ts";
import { CheckSession } from "./check-session.ts";
import type { RoomParts } from "./clean-room.ts";

/** Turns each subject of a proof into a commit, and opens a session on it. */
export class CommitRunner implements Runner {
  setupRanAgain = false;
  readonly #run: RunContext;
  readonly #parts: RoomParts;
  readonly #candidate: Candidate;

  constructor(run: RunContext, parts: RoomParts, candidate: Candidate) {
    this.#run = run;
    this.#parts = parts;
    this.#candidate = candidate;
  }

  async filesOf(commit: string | null): Promise<RepoFiles> {
    const { repository, network } = this.#parts;
    const ids = await repository.variants.listFiles(commit);
    return {
      ids,
      read: async (path) => {
        const id = ids.get(path);
        const isDenied = network.policy.denying("read", `${WORKSPACE_DIR}/${path}`) !== null;
        return id && !isDenied ? repository.variants.readFile(id) : null;
      },
    };
  }

  async open(on: Subject, mix?: Mix): Promise<Session> {
    const { variants } = this.#parts.repository;
    const { commit: change, baseCommit: base } = this.#candidate;
    const [onto, from] = on === "change" || on === "baseTests" ? [change, base] : [base, change];
    const commit = mix ? await variants.mix({ onto, from, ...mix }) : onto;
    const filesForSetup = await this.#filesForSetup(commit);
    if (on === "change") this.setupRanAgain = filesForSetup !== null;
    const tree = await variants.treeOf(commit);
    return new CheckSession(this.#run, this.#parts, { on, commit, tree, filesForSetup });
  }

  /** Null when the repo's environment fits the commit. */
  async #filesForSetup(commit: string | null): Promise<RepoFiles | null> {
    const { journal, repo } = this.#run;
    const { recipe } = this.#parts;
    const options = { setup: recipe.setup.join("\n"), patterns: repo.setupInputs };
    // For the base too, since the environment can be of an older commit.
    if (buildsTheProject(options.setup)) return this.filesOf(commit);
    if (commit === journal.work.base?.baseCommit) return null;
    const files = await this.filesOf(commit);
    const [made, needed] = await Promise.all([
      setupInputs(recipe.files, options),
      setupInputs(files, options),
    ]);
    return isDeepStrictEqual(made, needed) ? null : files;
  }
}
