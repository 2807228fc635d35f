import type { TestCounts } from "@nightjar/protocol";
import { decodeXML } from "entities";
import { XMLParser, XMLValidator } from "fast-xml-parser";
import { at, decode, entriesAt, textAt } from "./files.ts";

const MAX_FAILURES = 50;
const MAX_NAME_CHARS = 300;
const SUITES = ["testsuites", "testsuite"];

const parser = new XMLParser({
  preserveOrder: true,
  ignoreAttributes: false,
  attributeNamePrefix: "",
  parseTagValue: false,
  // A report can declare entities that swell without bound.
  processEntities: false,
});

/** Counts the test cases themselves: runners disagree on what a suite's totals hold. Throws for a broken report. */
export function readJUnit(reports: Buffer[]): TestCounts | null {
  const counts: TestCounts = { passed: 0, failed: 0, skipped: 0, failures: [] };
  for (const report of reports) count(parse(decode(report)), [], counts);
  return counts.passed + counts.failed + counts.skipped > 0 ? counts : null;
}

function parse(text: string): unknown {
  try {
    if (text.trim() === "") throw new Error("it is empty");
    const fault = XMLValidator.validate(text.trimStart());
    if (fault !== true) throw new Error(`line ${fault.err.line}: ${fault.err.msg}`);
    return parser.parse(text);
  } catch (cause) {
    throw new Error(`A JUnit report cannot be read: ${printable((cause as Error).message)}`, { cause });
  }
}

function count(elements: unknown, suites: string[], counts: TestCounts): void {
  for (const [, element] of entriesAt(elements)) {
    const name = textAt(element, ":@", "name") ?? "";
    for (const tag of SUITES)
      count(at(element, tag), tag === "testsuite" ? [...suites, name] : suites, counts);
    if (!at(element, "testcase")) continue;
    const has = (tag: string): boolean => entriesAt(element, "testcase").some(([, child]) => at(child, tag));
    // Node reports a to-do test that fails as both, and does not fail the run for it.
    const isTodo = entriesAt(element, "testcase").some(([, child]) => at(child, ":@", "type") === "todo");
    if (isTodo || !(has("failure") || has("error"))) {
      counts[has("skipped") ? "skipped" : "passed"]++;
    } else if (++counts.failed <= MAX_FAILURES) {
      const group = textAt(element, ":@", "classname");
      // Node gives every test the class "test", and jest-junit repeats the name there.
      const parents = group && group !== "test" ? [group] : suites;
      const parts = new Set([...parents, name].filter((part) => part !== ""));
      counts.failures.push(printable(decodeXML([...parts].join(" > "))) || "(no name)");
    }
  }
}

function printable(text: string): string {
  return text
    .replace(/[\p{Cc}\s]+/gu, " ")
    .trim()
    .slice(0, MAX_NAME_CHARS)
    .toWellFormed();
}
