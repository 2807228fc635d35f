import type { TestCounts } from "@nightjar/protocol";
import { decodeXML } from "entities";
import { XMLParser, XMLValidator } from "fast-xml-parser";
import { at, decode, entriesAt, textAt } from "./files.ts";

const MAX_FAILURES = 50;
const MAX_NAME_CHARS = 300;
/** What Node, Vitest, Jest, gotestsum and JUnit call the one test that stands for a file. */
const WHOLE_FILE = /^\S+\.[cm]?[jt]sx?$|^(TestMain|initializationError|Test suite failed to run|)$/;

const parser = new XMLParser({
  preserveOrder: true,
  ignoreAttributes: false,
  attributeNamePrefix: "",
  parseTagValue: false,
  // A report can declare entities that swell without bound.
  processEntities: false,
});

export interface TestCase {
  /** With its class or suites. */
  name: string;
  status: "passed" | "failed" | "skipped";
  /** It stands for a whole file or package, as when that did not load. */
  isFile: boolean;
}

/** Reads the test cases themselves: runners disagree on what a suite's totals hold. Throws for a broken report. */
export function readTestCases(reports: Buffer[]): TestCase[] {
  return reports.flatMap((report) => casesIn(parse(decode(report)), []));
}

export function countTests(cases: TestCase[]): TestCounts | null {
  if (cases.length === 0) return null;
  const { passed = [], failed = [], skipped = [] } = Object.groupBy(cases, ({ status }) => status);
  const failures = failed.slice(0, MAX_FAILURES).map(({ name }) => name);
  return { passed: passed.length, failed: failed.length, skipped: skipped.length, failures };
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

function casesIn(elements: unknown, suites: string[]): TestCase[] {
  return entriesAt(elements).flatMap(([, element]) => {
    const name = textAt(element, ":@", "name") ?? "";
    if (at(element, "testcase")) return caseOf(element, name, suites);
    return [
      ...casesIn(at(element, "testsuites"), suites),
      ...casesIn(at(element, "testsuite"), [...suites, name]),
    ];
  });
}

function caseOf(element: unknown, name: string, suites: string[]): TestCase {
  const children = entriesAt(element, "testcase").map(([, child]) => child);
  const has = (tag: string): boolean => children.some((child) => at(child, tag));
  const says = (key: string, value: string): boolean =>
    children.some((child) => at(child, ":@", key) === value);
  // Node reports a to-do test that fails as both, and does not fail the run for it.
  const hasFailed = (has("failure") || has("error")) && !says("type", "todo");
  const group = textAt(element, ":@", "classname");
  // Node gives every test the class "test", and jest-junit repeats the name there.
  const parents = group && group !== "test" ? [group] : suites;
  const parts = new Set([...parents, name].filter((part) => part !== ""));
  return {
    name: printable(decodeXML([...parts].join(" > "))) || "(no name)",
    status: hasFailed ? "failed" : has("skipped") ? "skipped" : "passed",
    isFile: WHOLE_FILE.test(name) || says("message", "collection failure"),
  };
}

function printable(text: string): string {
  return text
    .replace(/[\p{Cc}\s]+/gu, " ")
    .trim()
    .slice(0, MAX_NAME_CHARS)
    .toWellFormed();
}
