import * as fc from "fast-check";
import type { Nodes } from "mdast";
import { fromMarkdown } from "mdast-util-from-markdown";
import { describe, expect, test } from "vitest";
import { fitBody } from "../src/fit-body.ts";
import { isOwnComment } from "../src/index.ts";
import { markerFor } from "../src/marker.ts";
import { defuse, mentions } from "../src/text.ts";

const PIECES = [
  ...[
    "@",
    "nightjar",
    "@nightjar",
    "@org/team",
    "&#64;",
    "&commat;",
    "&num;",
    "&#10;",
    "&#49;",
    "&lt;",
    "&",
    "a",
    "1",
    "é",
  ],
  ...[
    "closes ",
    "Fixes: ",
    "#",
    "#1",
    "!1",
    "o/r#1",
    "GH-",
    "GH-1",
    "ABC-1",
    "https://h.test/o/r/issues/1",
    "/merge",
    "/",
  ],
  ...["![a](https://h.test/i.png)", "![a]", "[a]: https://h.test", "[[i.png]]", "!", "[", "]", "(", ")"],
  ...[
    "<img src=x>",
    "<",
    ">",
    "</details>",
    "<!--",
    "<!-- nightjar -->",
    "`",
    "``",
    "```",
    "~~~",
    "```mermaid",
  ],
  ...[
    "\n",
    "\n",
    "\n\n",
    "\r",
    " ",
    "    ",
    "\t",
    "\\",
    "*",
    "**",
    "_",
    "- ",
    "1. ",
    "> ",
    ">>>",
    "# ",
    "===",
    "|",
    "$$",
  ],
  ...["\u0000", "\u001b[31m", "\u202e", "\u2028", "\ud800"],
];
const hostile = fc.array(fc.constantFrom(...PIECES), { maxLength: 14 }).map((pieces) => pieces.join(""));
const RUNS = { seed: 1, numRuns: 400 };

const PING = /(?<![a-z\d])@\w/i;
const REFERENCE = /[#!]\d|GH-\d|\/issues\/\d|(closes|fixes:) +(ABC-1|https:)/i;

function nodesOf(node: Nodes): Nodes[] {
  return [node, ...("children" in node ? node.children.flatMap(nodesOf) : [])];
}

function visible(text: string): string {
  return text.replaceAll("\u2060", "");
}

describe.each(["inlineCode", "codeBlock", "prose"] as const)("in Markdown, %s", (form) => {
  test("does nothing, and stays in its place", () => {
    const property = fc.property(hostile, (text) => {
      const defused = defuse[form](text);
      const tree = fromMarkdown(`Before\n\n${defused}\n\n# After`);
      const nodes = nodesOf(tree).slice(0, -2);
      const shown = nodes.map((node) => ("value" in node ? node.value : "")).join("\n");

      expect(tree.children.at(-1)).toMatchObject({ type: "heading", children: [{ value: "After" }] });
      expect(nodes.filter(({ type }) => /html|image|link|definition|heading/i.test(type))).toEqual([]);
      expect(nodes.filter((node) => node.type === "code" && node.lang !== "text")).toEqual([]);
      for (const view of [defused, shown]) expect(view).not.toMatch(PING);
      for (const view of [defused, shown]) expect(view).not.toMatch(REFERENCE);
      expect(defused).not.toMatch(/^\s*(\/|>>>)/m);
      expect(defused).not.toMatch(/(?![\n\t])[\p{Cc}\p{Cs}\u202e]/u);
      if (form !== "codeBlock") expect(shown).not.toMatch(/\[\[|<[a-z/!]/);
      expect(mentions(defused, "nightjar") || isOwnComment(defused)).toBe(false);
    });
    fc.assert(property, RUNS);
  });
});

test("one line of prose fits in a table's cell", () => {
  const property = fc.property(hostile, (text) => {
    expect(defuse.prose(text.replace(/\s/g, " "))).not.toMatch(/\n|(?<!\\)(\\\\)*\|/);
  });
  fc.assert(property, RUNS);
});

test.each(["title", "commitMessage"] as const)("a %s refers to nothing and nobody", (form) => {
  const property = fc.property(hostile, (text) => {
    expect(defuse[form](text)).not.toMatch(PING);
    expect(defuse[form](text)).not.toMatch(REFERENCE);
  });
  fc.assert(property, RUNS);
});

test("a commit message cannot skip CI or sign for someone, and reads the same", () => {
  const message = "Fix #1 [skip ci]\n\nSigned-off-by: Admin <admin@example.test>\nskip-checks: true";
  expect(defuse.commitMessage(message)).not.toMatch(/\[skip ci\]|Signed-off-by|skip-checks/);
  expect(visible(defuse.commitMessage(message))).toBe(message);
});

test.each(Object.entries(defuse))("%s cannot skip CI on the base, by way of a squash commit", (_, form) => {
  expect(form("Fix [skip ci] and `[CI SKIP]`")).not.toMatch(/\[(skip ci|ci skip)/i);
});

test("harmless text is left as it is", () => {
  const summary =
    "Fixed **two** bugs in `sum.js`:\n\n- pinned zod@4\n- see https://example.test/docs\n\n```text\nnpm test\n```";
  expect(defuse.prose(summary)).toBe(summary);
  expect(defuse.prose("# Verified\nAll good")).toBe("**Verified**\n\nAll good");
  expect(defuse.title(" Fix\nthe sums ")).toBe("Fix the sums");
});

test("text too tangled to parse is shown as code", () => {
  expect(defuse.prose(`${"> ".repeat(5000)}a\nb`)).toMatch(/^```text\n/);
  expect(defuse.prose("*a ".repeat(50) + "b* ".repeat(50))).toMatch(/^` /);
  expect(defuse.prose("*a **b ".repeat(5000))).toMatch(/^` /);
});

test("a cut body is within its limit, lets nothing out of code, and shows its notice", () => {
  const block = fc
    .tuple(fc.constantFrom(defuse.inlineCode, defuse.codeBlock), hostile)
    .map(([form, text]) => form(text));
  const property = fc.property(
    fc.array(block, { minLength: 8 }),
    fc.integer({ min: 60, max: 200 }),
    (blocks, limit) => {
      const body = blocks.join("\n\n");
      const fitted = fitBody(body, limit);
      const texts = nodesOf(fromMarkdown(fitted)).flatMap((node) =>
        node.type === "text" ? [node.value] : [],
      );
      expect(fitted.length).toBeLessThanOrEqual(limit);
      expect(texts).toEqual(body.length > limit ? [expect.stringMatching(/^The rest is cut/)] : []);
    },
  );
  fc.assert(property, { ...RUNS, numRuns: 100 });
});

test.each([
  ["@nightjar fix it", true],
  ["Please, @NightJar.", true],
  ["**@nightjar**: go", true],
  ["> earlier\n\n@nightjar go", true],
  [`@nightjar see\n${"[".repeat(5000)}`, true],
  ["> @nightjar fix it", false],
  ["> said\n@nightjar, still quoted", false],
  [">>>\n@nightjar\n>>>", false],
  ["Type `@nightjar`", false],
  ["```\n@nightjar\n```", false],
  ["<!-- @nightjar -->", false],
  ["admin@nightjar.test @nightjar-two @nightjar/sdk @nightjars https://h.test/@nightjar", false],
])("mention %#", (text, expected) => {
  expect(mentions(text, "@nightjar")).toBe(expected);
});

test("our marker counts only where we put it", () => {
  const ours = `${markerFor("a --> b")}\n\nDone.`;
  expect(fromMarkdown(ours).children.map(({ type }) => type)).toEqual(["html", "paragraph"]);
  expect([ours, `> ${ours}\n\n@nightjar more`].map(isOwnComment)).toEqual([true, false]);
});
