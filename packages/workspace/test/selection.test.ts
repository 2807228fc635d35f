import * as fc from "fast-check";
import { expect, test } from "vitest";
import { CHECKPOINT_LIMITS, GitError } from "../src/index.ts";
import { type FileOnDisk, parseScan } from "../src/scan.ts";
import { findFloods, isLeftOut, leaveOut, selectBySize, shortList } from "../src/selection.ts";

const files = fc.uniqueArray(
  fc.record<FileOnDisk>({
    path: fc.stringMatching(/^([ab]\/){0,3}[0-9]{1,2}$/),
    type: fc.constant("file"),
    bytes: fc.nat(30),
  }),
  { selector: ({ path }) => path, maxLength: 40, size: "max" },
);

test("every file is either taken within the limits or covered by the list of what is left out", () => {
  const limits = { ...CHECKPOINT_LIMITS, fileBytes: 20, changedBytes: 60, changedFiles: 8 };
  const accountsForAll = fc.property(files, fc.integer({ min: 2, max: 30 }), (all, most) => {
    const floods = findFloods(all, most);
    const rest = all.filter((file) => !floods.some((flood) => flood.files.includes(file)));
    const { taken, leftOut } = selectBySize(rest, { held: new Map(), movedSizes: new Set() }, limits);
    const listed = shortList([...leftOut, ...floods.map(({ folder }) => leaveOut(folder, "Flood"))], most);
    const paths = new Set(listed.map(({ path }) => path));
    expect(all.filter((file) => !taken.includes(file) && !isLeftOut(file.path, paths))).toEqual([]);
    expect(all.length - rest.length).toSatisfy((count) => count === 0 || count > most);
    expect(listed.length).toBeLessThanOrEqual(most);
    expect(taken.length).toBeLessThanOrEqual(limits.changedFiles);
    expect(taken.reduce((sum, { bytes }) => sum + bytes, 0)).toBeLessThanOrEqual(limits.changedBytes);
  });
  fc.assert(accountsForAll, { seed: 1 });
});

test("several floods under one folder are each named, and the source beside them is kept", () => {
  const generated = ["a", "b"].flatMap((name) => [..."123456789"].map((n) => `packages/${name}/deps/${n}`));
  const all = [...generated, "packages/a/src/new.ts"].map((path) => ({
    path,
    type: "file" as const,
    bytes: 1,
  }));
  expect(findFloods(all, 5).map(({ folder }) => folder)).toEqual(["packages/a/deps/", "packages/b/deps/"]);
});

test.each([
  [{ "out/a": 900, "out/b": 900, "out/c": 900 }, ["out/a/", "out/b/", "out/c/"]],
  [{ "out/a/dist": 1500, "out/b/dist": 1200 }, ["out/a/dist/", "out/b/dist/"]],
  [{ "out/a/dist": 2500, "out/b/dist": 900 }, ["out/a/dist/", "out/b/dist/"]],
])("folders that are a flood only together are left out, now and at the next scan: %o", (sizes, named) => {
  const onDisk = (path: string): FileOnDisk => ({ path, type: "file", bytes: 1 });
  const generated = Object.entries(sizes).flatMap(([folder, length]) =>
    Array.from({ length }, (_, index) => onDisk(`${folder}/${index}`)),
  );
  const handMade = ["out/README.md", "out/src/main.ts", "out/src/util.ts"].map(onDisk);
  for (const untracked of [[...handMade, ...generated], generated]) {
    const floods = findFloods(untracked, 2000);
    expect(floods.map(({ folder }) => folder)).toEqual(named);
    expect(floods.flatMap((flood) => flood.files)).toHaveLength(generated.length);
  }
});

test("whatever a sandbox prints as a scan is refused, or names a valid branch", () => {
  const record = fc.constantFrom(
    "",
    "",
    "",
    "junk",
    "81a4 3 ./f",
    "branch refs/heads/ok",
    "branch refs/heads/-x",
  );
  const isChecked = fc.asyncProperty(fc.array(record, { maxLength: 14, size: "max" }), async (records) => {
    const printed = Buffer.from(records.map((text) => `${text}\0`).join(""));
    const outcome = await Promise.try(() => parseScan(printed).position?.headBranch).catch((error) => error);
    if (!(outcome instanceof GitError)) expect([undefined, "ok"]).toContain(outcome);
  });
  return fc.assert(isChecked, { seed: 1, numRuns: 1000 });
});
