import { crc32, deflateSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { type Content, failure, SAVED_AS, useBench } from "./support.ts";

const bench = useBench();

async function read(content: Content, range: object = {}): Promise<string> {
  await bench.put({ file: content });
  return bench.text("Read", { file_path: "file", ...range });
}

describe("text", () => {
  test.each(Object.entries(SAVED_AS))("reads the same when saved as %s", async (_, save) => {
    expect(await read(save("café\n\n\tend\n"))).toBe("1\tcafé\n2\t\n3\t\tend");
    expect(await read(save("café\n\n\tend"))).toBe("1\tcafé\n2\t\n3\t\tend");
  });

  test("a stray CR does not shift line numbers away from those of Grep and compilers", async () => {
    expect(await read("10%\r100%\ndone\n")).toBe("1\t10%\r100%\n2\tdone");
    expect(await bench.text("Grep", { pattern: "done", output_mode: "content" })).toBe("file:2:done");
  });

  test("an empty file says so", async () => expect(await read("")).toContain("is empty"));

  test("a range says where to go on, and one past the end gives the length", async () => {
    expect(await read("a\nb\nc\nd\n", { offset: 2, limit: 2 })).toBe(
      "2\tb\n3\tc\n[Lines 2 to 3 of 4. Go on with offset 4.]",
    );
    expect(await bench.call("Read", { file_path: "file", offset: 9 })).toMatchObject(failure("at 4"));
  });

  test("following the offsets gives every line once", async () => {
    const lines = Array.from({ length: 2500 }, (_, index) => `${index} ${"x".repeat(index % 90)}`);
    await bench.put({ file: lines.join("\n") });
    const seen: string[] = [];
    for (let offset = 1; offset; ) {
      const page = await bench.text("Read", { file_path: "file", offset });
      seen.push(...(page.match(/(?<=^\d+\t).*/gm) ?? []));
      offset = Number(/Go on with offset (\d+)/.exec(page)?.[1]);
    }
    expect(seen).toEqual(lines);
  });

  test("one enormous line is clipped, even within a character", async () => {
    expect(await read(`a${"😀".repeat(500_000)}\nnext`)).toMatch(
      /^1\ta😀+.?\[… \d+ more characters\]\n2\tnext\n\[Long lines are cut.*Bash/u,
    );
  });

  test("a NUL far into a text file is shown as a sign", async () => {
    expect(await read(`${"line\n".repeat(2000)}a\0b\n`, { offset: 2001 })).toBe("2001\ta␀b");
  });
});

describe("large files", () => {
  test("ten lines of a sparse 4 GB file are read without loading it", async () => {
    await bench.sh("seq 10 > huge && truncate -s 4G huge && truncate -s 4G blank");
    const lines = (await bench.text("Read", { file_path: "huge", limit: 10 })).split("\n");
    expect(lines.slice(9)).toEqual(["10\t10", "[Lines 1 to 10 of a large file. Go on with offset 11.]"]);
    expect(await bench.text("Read", { file_path: "blank" })).toContain("binary file (4294967296 bytes)");
    const edit = { file_path: "huge", old_string: "1", new_string: "2" };
    expect(await bench.call("Edit", edit)).toMatchObject(failure("over the limit"));
  });

  test("the end of one is reached, and is known as the end", async () => {
    await bench.sh("seq 1500000 > log");
    expect(await bench.text("Read", { file_path: "log", offset: 1_499_999 })).toBe(
      "1499999\t1499999\n1500000\t1500000",
    );
    expect(await bench.call("Read", { file_path: "log", offset: 2_000_000 })).toMatchObject(
      failure("ends before"),
    );
  });

  test("one that is a single line keeps its characters", async () => {
    expect(await read("€".repeat(3_000_000))).toMatch(/^1\t€€€/);
  });
});

describe("what is not a regular file", () => {
  test.each([
    ["a FIFO", "mkfifo it", "not a regular file"],
    ["a link to an endless device", "ln -s /dev/zero it", "not a regular file"],
    ["a folder", "mkdir it", "is a folder"],
    ["a loop of links", "ln -s it it", /ELOOP|too many/],
    ["a file without permissions", "echo a > it; chmod 0 it", /permission denied/i],
  ])("%s is refused by Read, Edit and Write, and stays", async (_, make, cause) => {
    const before = await bench.sh(`${make}; ls -l`);
    const input = { file_path: "it", old_string: "a", new_string: "b", content: "b" };
    for (const tool of ["Read", "Edit", "Write"])
      expect(await bench.call(tool, input)).toMatchObject(failure(cause));
    expect(await bench.sh("ls -l")).toBe(before);
  });

  test.each(["missing", "dangling", "file/below"])("the path %s does not exist", async (file_path) => {
    await bench.sh("ln -s gone dangling; touch file");
    expect(await bench.call("Read", { file_path })).toMatchObject(failure("does not exist"));
  });
});

function png(width: number, height: number, paddingBytes = 0): Buffer {
  const word = (value: number): Buffer => Buffer.from(value.toString(16).padStart(8, "0"), "hex");
  const chunk = (type: string, data: Buffer): Buffer => {
    const body = Buffer.concat([Buffer.from(type), data]);
    return Buffer.concat([word(data.length), body, word(crc32(body))]);
  };
  return Buffer.concat([
    Buffer.from("89504e470d0a1a0a", "hex"),
    chunk("IHDR", Buffer.concat([word(width), word(height), Buffer.from([8, 0, 0, 0, 0])])),
    chunk("IDAT", deflateSync(Buffer.alloc((width + 1) * height))),
    chunk("paDd", Buffer.alloc(paddingBytes)),
    chunk("IEND", Buffer.alloc(0)),
  ]);
}

const hex = (digits: string): Buffer => Buffer.from(digits.replaceAll(" ", ""), "hex");
/** Three by two pixels each, with only as much structure as is checked. */
const IMAGES = {
  "image/png": png(3, 2),
  "image/gif": hex("474946383961 0300 0200 800000 000000ffffff 2c 00000000 0300 0200 00 02 02 848f 00 3b"),
  "image/jpeg": hex(
    "ffd8 ffe0 0010 4a46494600 0101 00 0001 0001 0000 ffc0 000b 08 0002 0003 01 011100 ffda 0008 01 0100 003f00 7f7f7f7f ffd9",
  ),
  "image/webp": hex("52494646 1a000000 57454250 5650384c 0d000000 2f 02400000 0710111188 88fe07 00"),
};

describe("images and other binaries", () => {
  test("plain text saved as chart.png is read as text", async () => {
    await bench.put({ "chart.png": "not found\n" });
    const { text, image } = await bench.call("Read", { file_path: "chart.png" });
    expect({ text, image }).toEqual({ text: "1\tnot found", image: undefined });
  });

  test.each(Object.entries(IMAGES))(
    "%s is shown whatever its name, unless cut short",
    async (mediaType, bytes) => {
      await bench.put({ "notes.txt": bytes, cut: bytes.subarray(0, -4) });
      expect(await bench.call("Read", { file_path: "notes.txt" })).toMatchObject({
        text: expect.stringContaining("3 by 2"),
        image: { mediaType, bytes },
      });
      const { text, image } = await bench.call("Read", { file_path: "cut" });
      expect({ text, image }).toEqual({ text: expect.stringContaining("damaged"), image: undefined });
    },
  );

  test.each([
    ["an image with no width", png(0, 2), "damaged"],
    ["an image cut within its header", png(3, 2).subarray(0, 18), "binary file"],
    ["an image that is too wide", png(8001, 1), "smaller copy"],
    ["an image that is too heavy", png(3, 2, 4_000_000), "smaller copy"],
    ["an image too heavy to load", png(3, 2, 9_000_000), "smaller copy"],
    ["an archive", hex("1f8b0800000000000003 0300 00000000 00000000"), "application/gzip"],
    ["UTF-16 without a BOM", Buffer.from("some text", "utf16le"), "Use Bash"],
  ])("%s is described and not sent", async (_, bytes, description) => {
    await bench.put({ "it.png": bytes });
    const { text, image } = await bench.call("Read", { file_path: "it.png" });
    expect({ text, image }).toEqual({ text: expect.stringContaining(description), image: undefined });
  });
});

test("a secret is masked before a long line is cut through it", async () => {
  await bench.put({ read: `${"x".repeat(1995)}hush.hush.hush`, grep: `hit${"x".repeat(492)}hush.hush.hush` });
  bench.context.mask = (text) => text.replaceAll("hush.hush.hush", "[secret]");
  expect(await bench.text("Read", { file_path: "read" })).not.toContain("hush");
  expect(await bench.text("Grep", { pattern: "hit", output_mode: "content" })).not.toContain("hush");
});
