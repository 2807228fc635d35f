import { describe, expect, test } from "vitest";
import { failure, latin1, SAVED_AS, useBench } from "./support.ts";

const bench = useBench();
const MODES = ["files_with_matches", "content", "count"];

const grep = (pattern: string, rest = {}): Promise<string> =>
  bench.text("Grep", { pattern, output_mode: "content", ...rest });
const glob = async (pattern: string, rest = {}): Promise<string[]> =>
  (await bench.text("Glob", { pattern, ...rest })).split("\n").sort();

describe("a file that Read may not open", () => {
  test.each(["deny", "ask"])(
    "is left out of Grep and Glob under a %s rule, at the root too",
    async (list) => {
      await bench.enter(bench.context.sandbox, "/workspace");
      await bench.put({
        "private.txt": "marker\n",
        "deep/private.txt": "marker\n",
        "public.txt": "marker\n",
      });
      await bench.restrict({ [list]: ["Read(**/private.txt)"] });
      const found = [];
      for (const output_mode of MODES) found.push(await grep("marker", { output_mode, "-C": 2 }));
      expect(found).toEqual(["public.txt", "public.txt:1:marker", "public.txt:1"]);
      expect(await glob("p*.txt")).toEqual(["public.txt"]);
      expect(await grep("marker", { glob: "private.*" })).toBe("No matches.");
      await bench.sh("rm -r private.txt public.txt deep");
    },
  );

  test("is not reached through a link to it or to its folder", async () => {
    await bench.put({ "keys/id": "marker\n" });
    await bench.sh("ln -s keys folder; ln -s keys/id link");
    await bench.restrict({ deny: ["Read(keys/**)"] });
    for (const path of [".", "folder", "link"]) expect(await grep("marker", { path })).toBe("No matches.");
    expect(await glob("folder/*")).toEqual(["No files match."]);
    const { action } = await bench.prepare("Read", { file_path: "link" });
    expect(action).toMatchObject({ kind: "read", realPath: `${bench.cwd}/keys/id` });
  });
});

describe("Grep", () => {
  test.each([
    [{ output_mode: undefined }, "a.ts\nsub/b.py"],
    [{ output_mode: "count", "-i": true }, "a.ts:2\nsub/b.py:1"],
    [{ "-n": false, type: "py" }, "sub/b.py:hit it"],
    [{ output_mode: undefined, type: "count" }, "a.ts:1\nsub/b.py:1"],
    [{ type: "files_with_matches" }, "a.ts:2:hit\nsub/b.py:1:hit it"],
    [{ "-o": true, glob: "*.py" }, "sub/b.py:1:hit"],
    [{ "-C": 1, path: "a.ts" }, "a.ts-1-one\na.ts:2:hit\na.ts-3-HIT"],
    [{ "-A": 1, glob: "!*.py" }, "a.ts:2:hit\na.ts-3-HIT"],
    [{ pattern: "one.hit", multiline: true }, "a.ts:1:one\na.ts:2:hit"],
    [{ head_limit: 1 }, "a.ts:2:hit\n[1 more rows. Go on with offset 1.]"],
    [{ offset: 1 }, "sub/b.py:1:hit it"],
    [{ pattern: "--flag" }, "a.ts:4:--flag"],
    [{ pattern: "$(touch made)" }, "No matches."],
  ])("with %j", async (options, expected) => {
    await bench.put({ "a.ts": "one\nhit\nHIT\n--flag\n", "sub/b.py": "hit it" });
    expect(await grep("hit", options)).toBe(expected);
  });

  test.each(Object.entries(SAVED_AS).filter(([name]) => name !== "CR"))(
    "finds a line saved as %s",
    async (_, save) => {
      await bench.put({ file: save("first\ncafé au lait\n") });
      expect(await grep("au lait$")).toBe("file:2:café au lait");
    },
  );

  test("shows the match within one enormous line", async () => {
    await bench.put({ "app.min.js": `${"é".repeat(300_000)} needle ${"y".repeat(300_000)}\n` });
    const text = await grep("needle");
    expect(text).toMatch(/^app\.min\.js:1:.*é needle y/);
    expect(text.length).toBeLessThan(1000);
  });

  test("passes over FIFOs, dangling links, loops, binaries and unreadable files", async () => {
    await bench.put({ text: "hit\n", binary: latin1("\0hit\n"), locked: "hit\n" });
    await bench.sh("mkfifo pipe; ln -s gone dangling; ln -s . loop; chmod 0 locked");
    expect(await grep("hit")).toBe("text:1:hit");
    expect(await bench.call("Grep", { pattern: "hit", path: "pipe" })).toMatchObject(
      failure("not a regular file"),
    );
  });

  test("does not report no matches for a line with too many to list", async () => {
    await bench.put({ file: "e".repeat(500_000) });
    expect(await grep("e")).toMatch(/^\[The search was too large to finish\. Narrow/);
  });

  test("says when there was too much to search", async () => {
    await bench.sh("seq 300000 > numbers");
    expect(await grep(".")).toMatch(/^numbers:1:1\n.*Go on with offset 250.*too large to finish/s);
  });

  test.each([
    [{ pattern: "f(" }, "unclosed group"],
    [{ pattern: "a\nb" }, "multiline"],
    [{ pattern: "a", type: "nonsense" }, "unrecognized file type: nonsense\ntype is a language"],
    [{ pattern: "a", glob: "{a" }, "glob"],
    [{ pattern: "a", path: "missing" }, "does not exist. Name no folder"],
  ])("names the fault in %j", async (input, cause) => {
    expect(await bench.call("Grep", input)).toMatchObject(failure(cause));
  });
});

describe("Glob", () => {
  test("takes patterns that are relative, absolute or under a path", async () => {
    await bench.put({ "a.ts": "", "src/b.ts": "", "src/deep/c.tsx": "", ".github/ci.yml": "" });
    expect(await glob("**/*.{ts,tsx}")).toEqual(["a.ts", "src/b.ts", "src/deep/c.tsx"]);
    expect(await glob("./src/*")).toEqual(["src/b.ts"]);
    expect(await glob(`${bench.cwd}/src/**/*.tsx`)).toEqual(["src/deep/c.tsx"]);
    expect(await glob("*.ts", { path: "src" })).toEqual(["src/b.ts"]);
    expect(await glob("*.yml")).toEqual([".github/ci.yml"]);
    expect(await glob("**/HEAD", { path: "/workspace" })).toEqual(["No files match."]);
  });

  test("lists the hundred newest, and counts the rest", async () => {
    await bench.sh("touch -d 2001-01-01 old-{1..120}; touch new");
    const lines = (await bench.text("Glob", { pattern: "*" })).split("\n");
    expect([lines[0], lines[100]]).toEqual(["new", "[21 more files. Narrow the pattern.]"]);
  });
});

test("what git ignores does not drown the repo's own files, but can be asked for", async () => {
  await bench.put({
    ".gitignore": "node_modules/\n*.min.js\n",
    "app.js": "hit\n",
    "app.min.js": "hit\n",
    "node_modules/dep/index.js": "hit\n",
  });
  for (const filter of [undefined, "*.js", "**/*"])
    expect(await grep("hit", { glob: filter })).toBe("app.js:1:hit");
  expect(await grep("hit", { path: "node_modules", glob: "*.js" })).toBe("node_modules/dep/index.js:1:hit");
  expect(await glob("**/*")).toEqual([".gitignore", "app.js"]);
  expect(await glob("**/index.js")).toEqual(["node_modules/dep/index.js"]);
  expect(await glob("*.min.js")).toEqual(["app.min.js"]);
});

describe("odd file names", () => {
  test.each([
    "with space ",
    "-rf",
    "$(touch made)",
    'it\'s "x"',
    "[id].tsx",
    "a:1:b",
    "日本語😀",
    "back\\slash",
    "two\nlines",
  ])("%j is written, found, edited and read", async (file_path) => {
    const shown = file_path.includes("\n") ? JSON.stringify(file_path) : file_path;
    await bench.text("Write", { file_path, content: "old\n" });
    await bench.text("Edit", { file_path, old_string: "old", new_string: "new" });
    expect(await bench.text("Read", { file_path })).toBe("1\tnew");
    expect(await glob("*")).toEqual([shown]);
    expect(await grep("new", { path: file_path })).toBe(`${shown}:1:new`);
    expect(await grep("new", { output_mode: "count" })).toBe(`${shown}:1`);
  });

  test("a name that is not UTF-8 does not stop a search", async () => {
    await bench.sh("echo hit > $'caf\\xe9'; echo hit > plain");
    for (const output_mode of MODES)
      for (const filter of [undefined, "*"])
        expect(await grep("hit", { output_mode, glob: filter })).toMatch(/^caf.*\nplain/);
  });
});
