import type { Check, Subject } from "@nightjar/protocol";
import type { Change } from "./change.ts";
import { type Judged, judge, type Runs } from "./judge.ts";
import { baseTestsMix, type Mix, newTestsMix } from "./mixes.ts";
import { isNoWorse, outcomeOf, type RunRecord } from "./outcome.ts";
import { matcherOf } from "./paths.ts";

/** Checks run in order in one fresh sandbox, so a later one finds what an earlier one built. */
export interface Session extends AsyncDisposable {
  run(check: Check, attempt: 1 | 2): Promise<RunRecord>;
}

export interface Runner {
  open(on: Subject, mix?: Mix): Promise<Session>;
}

const FILTERED = "The change touches none of its paths.";
const AFTER_FAILURE = "The full tier is left out while a quick check fails.";

/** What a run is compared with. A failure that is known from there is not worth a retry. */
const KNOWN_FROM: Partial<Record<Subject, Subject>> = { change: "base", baseTests: "change" };

/** A test or a setting that no check's paths claim may be any check's, so changing one calls for all. */
function select(checks: Check[], { files }: Change): Check[] {
  const filters = new Map(
    checks.flatMap((check) => {
      const { paths = [] } = check;
      const isOpen = paths.every((pattern) => pattern.startsWith("!"));
      return paths.length > 0 ? [[check, matcherOf(paths, () => isOpen)]] : [];
    }),
  );
  const hasUnclaimed = files.some(
    ({ path, isTest, isCheckConfig }) =>
      (isTest || isCheckConfig) && !filters.values().some((matches) => matches(path)),
  );
  return checks.filter((check) => {
    const matches = filters.get(check);
    return hasUnclaimed || !matches || files.some(({ path }) => matches(path));
  });
}

class Trial {
  readonly #runs = new Map<Check, Runs>();

  runsOf(check: Check): Runs {
    const runs = this.#runs.get(check) ?? {};
    this.#runs.set(check, runs);
    return runs;
  }

  judged(checks: Check[]): Judged[] {
    return checks.map((check) => judge(check, this.runsOf(check)));
  }

  async take(session: Session, on: Subject, checks: Check[]): Promise<void> {
    for (const check of checks) {
      const runs = this.runsOf(check);
      const first = await session.run(check, 1);
      const known = KNOWN_FROM[on] && runs[KNOWN_FROM[on]];
      const isRetried =
        on !== "newTests" &&
        first.run.outcome === "failed" &&
        !first.changedFiles &&
        !isNoWorse(outcomeOf([first]), known && outcomeOf(known));
      const retry = isRetried ? await session.run(check, 2) : undefined;
      runs[on] ??= [first, retry];
    }
  }
}

/**
 * Runs what a verdict on the change needs. It stops at a failure that settles the verdict or,
 * when `mayHandBack`, at any.
 */
export async function conduct(
  runner: Runner,
  change: Change,
  { checks, mayHandBack }: { checks: Check[]; mayHandBack: boolean },
): Promise<Judged[]> {
  const trial = new Trial();
  const selected = select(checks, change);
  const { quick = [], full = [] } = Object.groupBy(selected, ({ tier = "quick" }) => tier);
  const isSettled = (): boolean =>
    trial
      .judged(selected)
      .some(({ verdict, isNewFailure }) => isNewFailure || (mayHandBack && verdict === "failing"));
  const visit = async (on: Subject, mix: Mix | undefined, needsFull: () => boolean): Promise<void> => {
    await using session = await runner.open(on, mix);
    await trial.take(session, on, quick);
    if (needsFull()) await trial.take(session, on, full);
  };

  if (selected.length > 0) {
    await visit("base", undefined, () => false);
    await using session = await runner.open("change");
    await trial.take(session, "change", quick);
    if (full.length > 0 && !isSettled()) {
      await visit("base", undefined, () => true);
      await trial.take(session, "change", full);
    }
  }
  const [baseTests, newTests] = [baseTestsMix(change), newTestsMix(change)];
  const hasRun = trial.judged(selected).some(({ verdict }) => verdict !== "unchecked");
  if (hasRun && !isSettled()) {
    if (baseTests) await visit("baseTests", baseTests, () => true);
    const isShown = (): boolean => trial.judged(quick).some(({ reproduces }) => reproduces);
    if (newTests) await visit("newTests", newTests, () => !isShown());
  }
  return checks.map((check) =>
    judge(check, trial.runsOf(check), selected.includes(check) ? AFTER_FAILURE : FILTERED),
  );
}
