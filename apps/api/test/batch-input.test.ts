import { stringify } from "csv-stringify/sync";
import * as fc from "fast-check";
import iconv from "iconv-lite";
import { describe, expect, test } from "vitest";
import { readCsv } from "../src/batches/csv-tasks.ts";
import { readList } from "../src/batches/list-tasks.ts";

const repos = [
  { id: "r1", name: "shop", url: "https://git.example.test/team/shop.git" },
  { id: "r2", name: "café", url: "git@git.example.test:team/cafe.git" },
];
const csv = (file: string | Buffer, repoId?: string) => readCsv(Buffer.from(file), { repos, repoId });

describe("a CSV", () => {
  const CLEAN =
    'id,repo,prompt,after,max usd\n1,shop,"Don’t round €, ever;\nsay ""why""",,2.5\n2,café,Crème brûlée,1,\n';
  const TASKS = [
    { repoId: "r1", prompt: 'Don’t round €, ever;\nsay "why"', maxUsd: 2.5 },
    { repoId: "r2", prompt: "Crème brûlée", after: 0 },
  ];
  const GERMAN =
    'sep=;\r\nTasks;;;;\r\n;;;;\r\n ID ;Repository;Task;Depends on;Budget ($)\r\n01;team/shop;"Don’t round €, ever;\r\nsay ""why""";-;2,50 $\r\n;;;;\r\n2;CAFÉ;Crème brûlée;1,0;\r\n';

  test.each<[string, Buffer]>([
    ["clean", Buffer.from(CLEAN)],
    ["with a BOM", Buffer.from(`\ufeff${CLEAN}`)],
    ["UTF-16", iconv.encode(CLEAN, "utf-16le", { addBOM: true })],
    ["UTF-16, big end first", iconv.encode(CLEAN, "utf-16be", { addBOM: true })],
    ["Windows-1252", iconv.encode(CLEAN, "windows-1252")],
    ["with semicolons, a title and decimal commas", iconv.encode(GERMAN, "windows-1252")],
  ])("reads the same %s", (_name, bytes) => {
    expect(csv(bytes)).toEqual({ tasks: TASKS, notes: [] });
  });

  test("any prompts come back as they were, whatever the delimiter and line ends", () => {
    const unit = fc.constantFrom(...'ab ,;\t|"\né€😀');
    const prompts = fc.array(
      fc.string({ unit, minLength: 1 }).map((text) => `x${text}`.trim()),
      { minLength: 1 },
    );
    const format = fc.record({
      delimiter: fc.constantFrom(",", ";", "\t"),
      record_delimiter: fc.constantFrom("\n", "\r\n"),
    });
    const property = fc.property(prompts, format, (texts, options) => {
      const file = stringify([["repo", "prompt"], ...texts.map((text) => ["shop", text])], {
        ...options,
        quoted_match: /\n/,
      });
      expect(csv(file).tasks.map(({ prompt }) => prompt)).toEqual(texts);
    });
    fc.assert(property, { seed: 1, numRuns: 100 });
  });

  test("one column keeps its commas, a title joins its prompt, and other columns are named", () => {
    expect(csv("Tasks\nprompt\nFix a, b and c\n", "r1").tasks).toEqual([
      { repoId: "r1", prompt: "Fix a, b and c" },
    ]);
    expect(csv("prompt\nFix it\nDetails\nTest it\n", "r1").tasks).toHaveLength(3);
    expect(csv("Summary,Description,Owner\nCart,Fix it,Member\n", "r1")).toEqual({
      tasks: [{ repoId: "r1", prompt: "Cart\n\nFix it" }],
      notes: ['Columns that were left out: "Owner".'],
    });
  });

  test.each([
    "Summary,Issue Type\nFix it,Task\nTest it,Bug\n",
    "prompt,type,urgent\nFix it,Bug,Yes\nTest it,Task,No\n",
    "Title,Tonight\nrepo,prompt\nshop,Fix it\nshop,Test it\n",
    `repo,prompt\nshop,Fix it\nshop,Test it\n${",\n\n".repeat(5000)}`,
  ])("case %# has its header and both of its tasks found", (file) => {
    expect(csv(file, "r1").tasks.map(({ prompt }) => prompt)).toEqual(["Fix it", "Test it"]);
  });

  test.each(["1250.5", "1250,50", "1.250,50", "$1,250.50", "1 250,5 USD", "1.2505E+03"])(
    "%s is an amount",
    (cell) => {
      expect(csv(`repo;prompt;budget\nshop;Go;${cell}`).tasks[0]?.maxUsd).toBe(1250.5);
    },
  );

  test.each([
    ["", "is empty"],
    ["PK\x03\x04\0\0\0\0\x08\0", "is not a text file"],
    ["shop,Fix it\n", "has no header row"],
    [`${",".repeat(1000)}prompt\nGo`, "row 1: it has more than 1000 columns"],
    [`repo,prompt${"\n".repeat(2001)}shop,Go`, "has more than 2000 rows"],
    [`repo,prompt\n${"/".repeat(501)},Go`, "row 2: its repo is longer than 500 characters"],
    ["repo,prompt\n", "holds no tasks"],
    [`repo,prompt\n${"shop,Go\n".repeat(201)}`, "holds 201 tasks, and a batch takes at most 200"],
    ['repo,prompt\nshop,"a\nb"\n\nmall,Go\n', 'row 4: the team has no repo called "mall"'],
    ["repo,prompt\nshop,\n,Go\n", "row 2: it has no prompt. csv: row 3: it names no repo"],
    ["repo,prompt,budget\nmall,,abc\n", /row 2: it has no prompt.*row 2: .*"mall".*row 2: the budget "abc"/],
    ["repo,prompt\nshop,Fix a, then b\n", 'row 2: "then b" is under no heading'],
    ['repo,prompt\nshop,Go\nshop,"Fix\nshop,Go\n', "row 3: a quotation mark is opened and never closed"],
    ["repo,prompt,task\nshop,a,b\n", 'row 1: the columns "prompt" and "task" mean the same'],
    ["repo;prompt;budget\nshop;Go;1,234\n", 'row 2: the budget "1,234" could be thousands or a fraction'],
    ["repo;prompt;budget\nshop;Go;5 €\n", "is not an amount of dollars"],
    ["repo,prompt,base\nshop,Go,a..b\n", "row 2: baseBranch: is not a valid branch name"],
    ["repo,prompt,after\nshop,Go,7\n", 'row 2: it comes after "7"'],
    ["id,repo,prompt,after\na,shop,Go,b\nb,shop,Go,a\n", "row 2: rows 2, 3 wait for each other"],
  ])("case %# is refused with its cause", (file, message) => {
    expect(() => csv(file)).toThrow(message);
  });
});

test("a list is a task a line, with its marks taken off and its indented lines kept", () => {
  const list =
    "## Tonight\r\n1. Fix: the cart\r\n   - and its test\r\n\r\n- [x] Done\r\n- [ ] Café: Add a menu\r\n-\r\n2.5 seconds is slow";
  expect(readList(list, { repos, repoId: "r1" })).toEqual({
    tasks: [
      { repoId: "r1", prompt: "Fix: the cart\n   - and its test" },
      { repoId: "r2", prompt: "Add a menu" },
      { repoId: "r1", prompt: "2.5 seconds is slow" },
    ],
    notes: [
      "Line 1 is a heading, and was left out.",
      "Line 5 is ticked off, and was left out.",
      'Line 2 goes to shop: the team has no repo called "Fix".',
    ],
  });
  expect(() => readList("shop: Go\nGo", { repos, repoId: undefined })).toThrow("line 2: it names no repo");
});
