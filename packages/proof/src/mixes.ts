import type { Change, ChangedFile } from "./change.ts";
import { isPlainTest } from "./flags.ts";

export interface Mix {
  paths: Set<string>;
  /** For files of which only a part is taken. */
  texts: Map<string, string>;
}

function mixOf(whole: ChangedFile[], parts: [path: string, text: string | null | undefined][]): Mix {
  const texts = new Map(parts.flatMap(([path, text]) => (typeof text === "string" ? [[path, text]] : [])));
  return { paths: new Set([...whole.map(({ path }) => path), ...texts.keys()]), texts };
}

/**
 * What goes back to how the base has it, for the run with the base's tests. Null when the change only adds plain
 * tests, which makes that run needless. New tests go too, as they may need the helpers and settings that go.
 */
export function baseTestsMix({ files, baseHasTests }: Change): Mix | null {
  // Some runners fail when they find no test at all.
  const restored = files.filter(({ isTest, isCheckConfig }) => isCheckConfig || (isTest && baseHasTests));
  const mix = mixOf(
    restored,
    files.map(({ path, isTest, isCheckConfig, withBaseChecks, inlineTests }) => [
      path,
      isCheckConfig ? withBaseChecks : isTest ? null : inlineTests?.withBaseTests,
    ]),
  );
  const isNeeded = restored.some(
    (file) => file.isCheckConfig || file.status !== "added" || !isPlainTest(file),
  );
  return isNeeded || mix.texts.size > 0 ? mix : null;
}

/** What the base gets of the change, to show whether its tests need the rest. Null when it lacks one or the other. */
export function newTestsMix({ files }: Change): Mix | null {
  const tests = files.filter(({ isTest }) => isTest);
  const mix = mixOf(
    tests,
    files.map(({ path, isTest, inlineTests }) => [path, isTest ? null : inlineTests?.withNewTests]),
  );
  const addsToTests =
    mix.texts.size > 0 || tests.some(({ status, added }) => status === "added" || added.length > 0);
  return addsToTests && tests.length < files.length ? mix : null;
}
