import { globSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";

const PACKAGES = join(import.meta.dirname, "../..");
const NOT_IN_NODE_20 =
  /Promise\.(withResolvers|try)|Array\.fromAsync|(Object|Map)\.groupBy|Iterator\.from|RegExp\.escape|^\s*(await )?using /m;

// The service finds a Node 24 for itself, but the SDK runs on whatever its user has.
test("the SDK calls none of the common functions that Node 20 lacks", () => {
  const files = globSync("{sdk,protocol}/src/**/*.ts", { cwd: PACKAGES });
  expect(files).toContain("sdk/src/task-events.ts");
  expect(files.filter((file) => NOT_IN_NODE_20.test(readFileSync(join(PACKAGES, file), "utf8")))).toEqual([]);
});
