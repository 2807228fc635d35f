/** For `describe.runIf`: a missing requirement fails CI, and elsewhere says why the tests are skipped. */
export function requires(what: string, available: boolean): boolean {
  if (available) return true;
  if (process.env.CI) throw new Error(`These tests need ${what}, and CI must not skip them.`);
  process.stderr.write(`Skipping tests that need ${what}.\n`);
  return false;
}

/** `npm run test:all` adds the files named `*.long.test.ts`, and the slow variants that ask for this. */
export const IS_FULL_RUN: boolean = process.env.ALL_TESTS === "1";
