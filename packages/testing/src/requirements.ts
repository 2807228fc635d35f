/** For `describe.runIf`: a missing requirement fails CI, and elsewhere says why the tests are skipped. */
export function requires(what: string, available: boolean): boolean {
  if (available) return true;
  if (process.env.CI) throw new Error(`These tests need ${what}, and CI must not skip them.`);
  process.stderr.write(`Skipping tests that need ${what}.\n`);
  return false;
}
