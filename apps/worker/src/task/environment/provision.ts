import type { Pause } from "@nightjar/agent";
import { type SandboxSpec, SnapshotMissingError } from "@nightjar/sandbox";
import { LeaseLostError } from "@nightjar/store";
import type { TaskRepository } from "@nightjar/workspace";
import type { StartedDisk } from "../../disks.ts";
import type { Environment } from "../../environments.ts";
import { unlessAborted } from "../../unless-aborted.ts";
import type { RunContext } from "../context.ts";
import { sayOnce } from "../notices.ts";
import type { TaskNetwork } from "../task-network.ts";
import { allowedImage, prepareImage } from "./image.ts";
import { keysOf, type Made } from "./key.ts";
import type { Recipe } from "./recipe.ts";
import { type Again, type SetUp, Setup } from "./setup.ts";
import { standingOf } from "./standing.ts";

export type Provisioned = "done" | Again | Pause;

/** The workspace's hold on its sandbox. */
export interface Bench {
  /** Makes it the workspace's sandbox. */
  start(options: Pick<SandboxSpec, "origin" | "sudo">): Promise<StartedDisk>;
  /** There is an environment to start from, so setup is unlikely to fail or to take long. */
  found?(): Promise<void>;
  reused?(environment: Environment): Promise<void>;
  /** Lets go of the sandbox, which keeps running. */
  release(): void;
  discard(): Promise<void>;
}

interface Parts {
  repository: TaskRepository;
  network: TaskNetwork;
  bench: Bench;
  recipe: Recipe;
}

/** Gives a task a new disk that holds its base, set up: from an environment if one fits, else by building one. */
export class Provisioner {
  readonly #run: RunContext;
  readonly #parts: Parts;

  constructor(run: RunContext, parts: Parts) {
    this.#run = run;
    this.#parts = parts;
  }

  /** The base on the image, with no setup. */
  async provideBare(): Promise<Provisioned> {
    const { bench, repository } = this.#parts;
    const image = await this.#image();
    if (image === "again" || Array.isArray(image)) return image;
    const { sandbox } = await bench.start({ origin: image });
    await unlessAborted(repository.checkOut(sandbox), this.#run.signal);
    return "done";
  }

  async provide(): Promise<Provisioned> {
    const { environments, journal, settings, signal, task } = this.#run;
    const { recipe, repository } = this.#parts;
    await sayOnce(journal, "warning", recipe.warnings);
    const image = await this.#image();
    if (image === "again" || Array.isArray(image)) return image;
    const made = { ...image, submodules: await repository.submoduleScript() };
    const keys = await keysOf(this.#run, recipe, made);
    const key = settings.environmentDiskMb > 0 ? keys.own : null;
    // A rehearsal is there to show that setup works today.
    if (key === null || task.kind === "rehearsal") return this.#build(made, key);

    const isWorthWaiting = recipe.setup.length > 0 || made.submodules !== null;
    const unfit = new Set<string>();
    for (;;) {
      using turn = isWorthWaiting ? await environments.turnToBuild(key, signal) : null;
      using found = await environments.find(
        keys.usable,
        (each) => !unfit.has(each.id) && this.#isWhole(each),
      );
      if (!found) return await this.#build(made, key);
      turn?.[Symbol.dispose]();
      if (unfit.size === 0) await this.#parts.bench.found?.();
      if (await this.#reuse(found)) return "done";
      unfit.add(found.id);
    }
  }

  async #image(): Promise<{ imageId: string } | Again | Pause> {
    const image = await allowedImage(this.#run, this.#parts.network, this.#parts.recipe);
    if (image === "again") return image;
    const imageId = await prepareImage(this.#run, image);
    return typeof imageId === "string" ? { imageId } : imageId;
  }

  /** A host that has been allowed since may have what setup did without. */
  #isWhole({ refused }: Environment): boolean {
    return refused.every((each) => standingOf(this.#run, this.#parts.network.policy, each) === each.standing);
  }

  async #reuse(environment: Environment): Promise<boolean> {
    const { environments, journal, logger } = this.#run;
    try {
      if (!(await this.#startFrom(environment))) return false;
    } catch (error) {
      this.#rethrowIfOver(error);
      logger.warn({ err: error }, "could not start from an environment");
      await this.#parts.bench.discard();
      if (error instanceof SnapshotMissingError) await environments.retire(environment);
      return false;
    }
    await this.#parts.bench.reused?.(environment);
    await sayOnce(journal, "warning", environment.warnings);
    return true;
  }

  /** False when the base has changed files that setup changed too. */
  async #startFrom({ id, commit, toolchain }: Environment): Promise<boolean> {
    const { journal, signal } = this.#run;
    const { bench, repository } = this.#parts;
    const started = await bench.start({ origin: { snapshotId: id } });
    started.toolchain = toolchain;
    const warnings = await unlessAborted(repository.checkOutOver(started.sandbox, commit), signal);
    await (warnings ? sayOnce(journal, "warning", warnings) : bench.discard());
    return warnings !== null;
  }

  async #build(made: Made, key: string | null): Promise<Provisioned> {
    const { journal, signal } = this.#run;
    const { bench, network, recipe, repository } = this.#parts;
    const sudo = recipe.sudo && recipe.setup.length > 0;
    const started = await bench.start({ origin: { imageId: made.imageId }, sudo });
    await sayOnce(journal, "warning", await unlessAborted(repository.checkOut(started.sandbox), signal));
    // Rules and secrets can change meanwhile, and then the disk is not what the key stands for.
    const keyHolds = async (): Promise<boolean> => (await keysOf(this.#run, recipe, made)).own === key;
    const heldAtCheckout = await keyHolds();
    const setUp = await new Setup(this.#run, started.sandbox, network).run(recipe, made.submodules);
    if (setUp === "again" || Array.isArray(setUp)) return setUp;
    started.toolchain = setUp.toolchain;
    const { warnings, whyPrivate, ranAnything } = setUp;
    const unshared =
      whyPrivate && key ? [`Setup's result is not kept for other tasks, since ${whyPrivate}.`] : [];
    await sayOnce(journal, "warning", [...warnings, ...unshared]);
    const sharedKey = !whyPrivate && ranAnything && heldAtCheckout && (await keyHolds()) ? key : null;
    // The agent never gets a sandbox that has sudo, and only a snapshot keeps what root changed.
    if (sharedKey === null && !sudo) return "done";
    try {
      await this.#moveToSnapshot(started, setUp, sharedKey);
      return "done";
    } catch (error) {
      this.#rethrowIfOver(error);
      if (sudo) throw error;
      await bench.discard();
      const cause = error instanceof Error ? error.message : String(error);
      await sayOnce(journal, "warning", [`Setup's result could not be kept, so it runs again: ${cause}`]);
      return this.#build(made, null);
    }
  }

  async #moveToSnapshot(
    started: StartedDisk,
    { toolchain, refused, ...setUp }: SetUp,
    key: string | null,
  ): Promise<void> {
    const { environments, journal, logger, repo } = this.#run;
    const commit = journal.work.base?.baseCommit ?? null;
    const warnings = setUp.warnings.map((message) => journal.mask(message));
    await this.#parts.repository.prepareForCopies(started.sandbox);
    this.#parts.bench.release();
    using saved = await environments.save(started, {
      repoId: repo.id,
      key,
      commit,
      toolchain,
      refused,
      warnings,
    });
    if (!(await this.#startFrom(saved))) throw new Error("The snapshot does not fit its own base.");
    environments.evict().catch((err: unknown) => logger.warn({ err }, "could not evict environments"));
  }

  #rethrowIfOver(error: unknown): void {
    if (error instanceof LeaseLostError || this.#run.signal.aborted) throw error;
  }
}
