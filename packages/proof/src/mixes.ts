import type { Change } from "./change.ts";
import { hijacksIn } from "./flags.ts";

export interface Mix {
  paths: Set<string>;
  texts: Map<string, string>;
}

/**
 * What goes back to how the base has it, for the run with the base's tests. Null when the change only adds plain
 * tests, which makes that run needless. New tests go too, as they may need the helpers and settings that go.
 */
export function baseTestsMix({ files, baseHasTests }: Change): Mix | null {
  const isNeeded = files.some(
    (file) => file.isCheckConfig || (file.isTest && (file.status !== "added" || hijacksIn(file).length > 0)),
  );
  // Some runners fail when they find no test at all.
  const restored = files.filter(({ isTest, isCheckConfig }) => isCheckConfig || (isTest && baseHasTests));
  if (!isNeeded || restored.length === 0) return null;
  return {
    paths: new Set(restored.map(({ path }) => path)),
    texts: new Map(restored.flatMap(({ path, withBaseChecks: text }) => (text ? [[path, text]] : []))),
  };
}

/** What the base gets of the change, to show whether its tests need the rest. Null when it lacks one or the other. */
export function newTestsMix({ files }: Change): Mix | null {
  const tests = files.filter(({ isTest }) => isTest);
  const addsToTests = tests.some(({ status, added }) => status === "added" || added.length > 0);
  if (!addsToTests || tests.length === files.length) return null;
  return { paths: new Set(tests.map(({ path }) => path)), texts: new Map() };
}
