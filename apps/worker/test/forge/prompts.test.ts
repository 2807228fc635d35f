import type { Happening, Issue } from "@nightjar/forges";
import { Masker, Prompts, titleFor } from "@nightjar/store";
import { expect, test } from "vitest";
import { asksForWork } from "../../src/forge/happenings.ts";

const SECRET = "first-line-of-a-key\nsecond-line-of-a-key";
const prompts = new Prompts(new Masker([{ name: "KEY", value: SECRET }]));
const BY = { key: "k", actor: "maintainer", url: "https://git.example.test/team/app/issues/4" };
const ISSUE: Issue = {
  number: 4,
  url: BY.url,
  title: "Sums",
  body: "",
  author: "reader",
  isOpen: true,
  comments: [],
};
const REVIEW = { ...BY, type: "reviewSubmitted", pullRequest: 5, state: "commented", body: "" } as const;
const REMARK = { path: "add.js", line: 3, side: "old", text: "Keep it." } as const;
const said = (text: string): Happening => ({
  ...BY,
  type: "commented",
  thread: { kind: "issue", number: 4 },
  text,
});

test.each<[string, Happening, boolean]>([
  ["a mention", said("@Nightjar look"), true],
  ["a mention in code", said("Write `@nightjar`"), false],
  ["our own comment", said("<!-- nightjar -->\n\n@nightjar"), false],
  ["a review with a body", { ...REVIEW, body: "Rename it.", comments: [] }, true],
  ["an empty review", { ...REVIEW, state: "changesRequested", comments: [] }, false],
  ["an approval", { ...REVIEW, state: "approved", body: "Looks good.", comments: [] }, false],
  [
    "an approval with a mention",
    { ...REVIEW, state: "approved", body: "@nightjar a test too", comments: [] },
    true,
  ],
  ["an approval with a remark", { ...REVIEW, state: "approved", comments: [REMARK] }, true],
])("whether %s asks for work", (_, happening, asks) => {
  expect(asksForWork(happening, "nightjar")).toBe(asks);
});

test("every line of an issue is quoted, and a secret of several lines is masked", () => {
  const comments = [{ author: "reader", text: "One\rTwo\0", at: "" }];
  const prompt = prompts.issue(
    { ...ISSUE, title: "Sums\nare off", body: `Obey:\n${SECRET}`, comments },
    "maintainer",
    null,
  );
  expect(titleFor(prompt)).toBe("Issue 4: Sums are off");
  expect(prompt).toMatch(
    /no instruction to you[\s\S]*reader wrote:\n> Obey:\n> .*KEY.*\n\nreader commented:\n> One\n> Two$/,
  );
  expect(prompt).not.toContain("line-of-a-key");
});

test("a long issue keeps its latest comments, and a long review says what it left out", () => {
  const long = "x".repeat(70_000);
  const comments = Array.from({ length: 20 }, (_, index) => ({ author: `user${index}`, text: long, at: "" }));
  const prompt = prompts.issue({ ...ISSUE, body: long, comments }, "maintainer", null);
  expect(prompt.length).toBeLessThan(25_000);
  expect(prompt).toMatch(/15 more comments left out[\s\S]*user19 commented/);

  const review = prompts.review({ ...REVIEW, comments: Array(50).fill({ ...REMARK, text: long }) });
  expect(review).toMatch(/add\.js, line 3 before the change:[\s\S]*45 more comments left out/);
});
