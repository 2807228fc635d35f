import { applyPatch } from "diff";
import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { type Content, failure, latin1, SAVED_AS, useBench, utf16be, utf16le } from "./support.ts";

const bench = useBench();

async function edited(content: Content, old_string: string, new_string: string, rest = {}): Promise<Buffer> {
  await bench.put({ file: content });
  await bench.text("Edit", { file_path: "file", old_string, new_string, ...rest });
  return bench.bytes("file");
}

/** The error's text, once the file is known to be as it was. */
async function refused(content: Content, old_string: string, new_string = "new", rest = {}): Promise<string> {
  await bench.put({ file: content });
  const { isError, text } = await bench.call("Edit", { file_path: "file", old_string, new_string, ...rest });
  expect(isError).toBe(true);
  expect((await bench.bytes("file")).equals(Buffer.from(content))).toBe(true);
  return text;
}

async function overwritten(content: Content, replacement: string): Promise<Buffer> {
  await bench.put({ file: content });
  await bench.text("Read", { file_path: "file" });
  await bench.text("Write", { file_path: "file", content: replacement });
  return bench.bytes("file");
}

describe("line endings and encodings", () => {
  test.each([
    ["CRLF", "a\r\nb\r\nc\r\n", "a\nb", "x\ny\nz", "x\r\ny\r\nz\r\nc\r\n"],
    ["mixed", "a\r\nb\nc\r\n", "a\nb", "x\ny", "x\r\ny\nc\r\n"],
    ["mixed, in the LF part", "a\r\nb\nc\nd\r\n", "c", "c\nc2", "a\r\nb\nc\nc2\nd\r\n"],
    ["mixed, at the first line of the CRLF part", "a\nb\r\nc\r\n", "b", "x\ny", "a\nx\r\ny\r\nc\r\n"],
    ["mixed, with quoted lines kept", "a\nb\r\nc\n", "a\nb\nc\n", "a\nx\nb\nc\n", "a\nx\nb\r\nc\n"],
    ["LF, searched with CRLF", "a\nb\n", "a\r\nb", "x\r\ny", "x\ny\n"],
    ["no final newline", "a\r\nb", "b", "b\nc", "a\r\nb\r\nc"],
    ["a stray CR, which is no ending", "a\rb\nc\n", "b", "x\ny", "a\rx\ny\nc\n"],
  ])(
    "an edit matches across endings, and new lines take the local one: %s",
    async (_, before, from, to, after) => {
      expect(String(await edited(before, from, to))).toBe(after);
    },
  );

  test.each(Object.entries(SAVED_AS))("Edit and Write keep a file saved as %s", async (_, save) => {
    const before = save("café\nthé\nend\n");
    expect(await edited(before, "café\nthé", "crème\n\nbrûlée")).toEqual(save("crème\n\nbrûlée\nend\n"));
    expect(await overwritten(before, "à\nb\nc\nd\n")).toEqual(save("à\nb\nc\nd\n"));
  });

  test("a BOM is put back exactly once, even when the model sends one", async () => {
    expect(String(await edited("\uFEFFa\n", "\uFEFFa", "\uFEFFb"))).toBe("\uFEFFb\n");
    expect(String(await overwritten("\uFEFFa\n", "\uFEFFb\n"))).toBe("\uFEFFb\n");
  });

  test("a BOM that is not the file's own can be added and removed like any text", async () => {
    expect(String(await edited("a\n", "a", "\uFEFFa"))).toBe("\uFEFFa\n");
    expect(String(await edited("\uFEFFa\n\uFEFFb\n", "\uFEFF", ""))).toBe("\uFEFFa\nb\n");
  });

  test("bytes that are not valid after a UTF-8 BOM stay", async () => {
    const file = (word: string): Buffer => latin1(`\xef\xbb\xbfcaf\xe9 \xff\n${word}\nend\n`);
    expect(await edited(file("old"), "old", "new")).toEqual(file("new"));
  });

  test("text that the file's encoding cannot hold is refused, with a way out", async () => {
    expect(await refused(latin1("café\n"), "café", "咖啡")).toMatch(/windows-1252.*iconv/);
  });

  test("a byte that Read could not show is never written back as another", async () => {
    await refused(latin1("\x81 old\n"), "\uFFFD old", "\uFFFD new");
  });

  test("Write takes no endings from a stray CR or a binary file, and keeps a CR that the model sends", async () => {
    expect(String(await overwritten("10%\r100%\n", "a\nb\n"))).toBe("a\nb\n");
    expect(String(await overwritten(latin1("\0\xff\r\n"), "é 咖啡\n"))).toBe("é 咖啡\n");
    expect(String(await overwritten("a\nb\n", "a\r\nb\r\n"))).toBe("a\r\nb\r\n");
  });
});

describe("the new text is written verbatim", () => {
  test("quotes are never restyled", async () => {
    expect(String(await edited("it’s old\n", "old", "'new'"))).toBe("it’s 'new'\n");
    expect(String(await edited("it’s old\n", "it’s", "it's"))).toBe("it's old\n");
    expect(String(await edited('say "a"\n', '"a"', "“a”"))).toBe("say “a”\n");
  });

  test("dollar sequences are not expanded, in one edit or in all", async () => {
    const dollars = "$$ $& $' $` $1\n$&";
    expect(String(await edited("a x b", "x", dollars))).toBe(`a ${dollars} b`);
    expect(String(await edited("x, x", "x", dollars, { replace_all: true }))).toBe(`${dollars}, ${dollars}`);
  });
});

describe("a miss changes nothing and says why", () => {
  test("spaces for a Makefile's tabs are named, with the real lines", async () => {
    const text = await refused("# build\nall:\n\tcc main.c\n", "all:\n    cc main.c");
    expect(text).toMatch(/tabs against spaces.*\n2\tall:\n3\t\tcc main\.c$/);
  });

  test("real first and last lines around an invented middle do not match", async () => {
    const text = await refused("function f() {\n  keep();\n}\n", "function f() {\n  invented();\n}");
    expect(text).toContain("1\tfunction f() {\n2\t  keep();\n3\t}");
  });

  test.each([
    ["it’s\n", "it's", "style of quotes"],
    ["a \nb\n", "a\nb", "ends of lines"],
    ["a\nb\n", "1\ta\n2\tb", "line numbers"],
    ["a\nb\na\n", "a", "2 times, at lines 1, 3"],
    ["aaa", "aa", "2 times"],
    ["a\n", "", "old_string is empty"],
    ["new\n", "new", "the same"],
    ["", "a", "is not in"],
    ["a\0b", "a", "binary"],
    ["😀", "\ud83d", "is not in"],
    ['say "a"\nend\n', 'say \\"a\\"\\nend', "escaped twice"],
  ])("in %j, %j gives: %s", async (content, search, cause) => {
    expect(await refused(content, search)).toContain(cause);
  });

  test("a guess that is like no line gets the whole file, if that is short", async () => {
    expect(await refused("one\ntwo\n", "guess")).toMatch(
      /The whole file is:\n1\tone\n2\ttwo\n\[Call Edit again/,
    );
    expect(await refused("line\n".repeat(400), "guess")).toMatch(
      /Read the file, and copy the text exactly\.$/,
    );
  });

  test("an edit that was already made is pointed out", async () => {
    expect(await refused("//\nreturn a + b;\n", "return a - b;", "return a + b;")).toContain(
      "already at line 2",
    );
  });

  test("half a character in the new text is refused", async () => {
    expect(await refused("a\n", "a", "\ud83d")).toContain("whole characters");
  });

  test("a search that matches at every one of millions of places is refused", async () => {
    const content = "a".repeat(8_000_000);
    expect(await refused(content, "a".repeat(100_000))).toContain("more than 10 times");
    expect(await refused(content, "a", "b", { replace_all: true })).toContain("too many");
  });
});

describe("the file itself", () => {
  test("a script stays executable, and a link stays a link", async () => {
    await bench.sh("echo 'echo one' > run; chmod 755 run; ln -s run link");
    await bench.text("Edit", { file_path: "run", old_string: "one", new_string: "two" });
    await bench.text("Edit", { file_path: "link", old_string: "two", new_string: "three" });
    expect(await bench.sh("./run")).toBe("three");
    await bench.text("Write", { file_path: "link", content: "echo four\n" });
    expect(await bench.sh("./run; stat -c %a run; readlink link; ls -A")).toBe("four\n755\nrun\nlink\nrun");
  });

  test("a write through a dangling link is judged by where it lands", async () => {
    await bench.sh("ln -s far/target link");
    const input = { file_path: "link", content: "a" };
    const { action } = await bench.prepare("Write", input);
    expect(action).toMatchObject({
      kind: "edit",
      path: `${bench.cwd}/link`,
      realPath: `${bench.cwd}/far/target`,
    });
    await bench.text("Write", input);
    expect(await bench.sh("cat far/target")).toBe("a");
  });

  test("Write replaces only a file that was read", async () => {
    await bench.put({ file: "precious\n" });
    expect(await bench.call("Write", { file_path: "file", content: "" })).toMatchObject(
      failure("Read it first"),
    );
    expect(await bench.sh("cat file")).toBe("precious");
  });

  test.each([
    ["below a file", "file/below", "Choose another path"],
    ["in a read-only folder", "locked/file", "ls -l"],
    ["with too long a name", "n".repeat(300), "shorter name"],
    ["that is named as a folder", "folder/", "Names a folder"],
  ])("a write %s is an error with advice", async (_, file_path, advice) => {
    await bench.sh("touch file; mkdir -m 555 locked");
    expect(await bench.call("Write", { file_path, content: "a" })).toMatchObject(failure(advice));
    expect(await bench.sh("find * | sort")).toBe("file\nlocked");
  });

  test("a file that may not be read is not revealed by a miss or a diff", async () => {
    await bench.put({ ".env": "KEY=marker\n" });
    await bench.restrict({ ask: ["Read(.env)"] });
    const result = await bench.call("Edit", { file_path: ".env", old_string: "K EY", new_string: "b" });
    expect(result).toMatchObject(failure("A rule restricts"));
    expect(JSON.stringify(result)).not.toContain("marker");
  });

  test("the preview changes nothing, and is the diff that is then made", async () => {
    await bench.put({ file: "a\nb" });
    const call = await bench.prepare("Edit", { file_path: "file", old_string: "b", new_string: "c\n" });
    const preview = await call.preview();
    expect(await bench.sh("cat file")).toBe("a\nb");
    expect((await call.run({ onOutput() {} })).details).toEqual({ ...preview, kind: "edit" });
    expect("diff" in preview && applyPatch("a\nb", preview.diff)).toBe("a\nc\n");
  });
});

test("an edit changes only the bytes that it was asked to", async () => {
  const anyByte = fc.integer({ min: 1, max: 255 }).map((byte) => String.fromCharCode(byte));
  const codec = fc.constantFrom(
    {
      save: (text: string) => Buffer.from(text),
      rare: fc.constantFrom("é", "😀", "\uFFFD", "\uFEFF", "\u2028"),
    },
    { save: (text: string) => Buffer.from(`\uFEFF${text}`), rare: fc.constantFrom("’", "😀", "\uFEFF") },
    { save: utf16le, rare: fc.constantFrom("😀", "\ud800", "\u0a0d") },
    { save: utf16be, rare: fc.constantFrom("😀", "\udc00", "\u0d0a") },
    { save: latin1, rare: anyByte.filter((byte) => !"<>".includes(byte)) },
    { save: (text: string) => latin1(`\xef\xbb\xbf${text}`), rare: fc.constantFrom("\xe9", "\x81", "\xc3") },
  );
  const textOf = (unit: fc.Arbitrary<string>): fc.Arbitrary<string> => fc.string({ unit, maxLength: 12 });
  const plain = fc.constantFrom("a", "b", " ", "\t", "$&", "'", "\n", "\n");
  const cases = codec.chain(({ save, rare }) =>
    fc.record({
      save: fc.constant(save),
      // The gaps hold anything. The lines around each match share one ending, so the local one is clear.
      gaps: fc.array(textOf(fc.oneof(plain, rare, fc.constantFrom("\r\n", "\r"))), {
        minLength: 2,
        maxLength: 4,
      }),
      ending: fc.constantFrom("\n", "\r\n"),
      from: textOf(plain),
      to: textOf(plain),
    }),
  );
  const property = fc.asyncProperty(cases, async ({ save, gaps, ending, from, to }) => {
    fc.pre(from !== to);
    const file = (middle: string): Buffer =>
      save(`.${gaps.join(`.${ending}<${middle.replaceAll("\n", ending)}>${ending}`)}`);
    const after = await edited(file(from), `<${from}>`, `<${to}>`, { replace_all: gaps.length > 2 });
    expect(after.toString("hex")).toBe(file(to).toString("hex"));
  });
  await fc.assert(property, { seed: 7470, numRuns: 300 });
});
