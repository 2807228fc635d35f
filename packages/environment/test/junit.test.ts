import * as fc from "fast-check";
import { expect, test } from "vitest";
import { countTests, readTestCases } from "../src/index.ts";

const readJUnit = (reports: Buffer[]) => countTests(readTestCases(reports));
const read = (...reports: string[]) => readJUnit(reports.map((report) => Buffer.from(report)));

/** As these runners write them, less times and traces. */
const PYTEST = `<?xml version="1.0" encoding="utf-8"?><testsuites name="pytest tests"><testsuite name="pytest" errors="1" failures="1" skipped="1" tests="4">
<testcase classname="test_a" name="test_ok" /><testcase classname="test_a" name="test_bad[&lt;1&gt;]"><failure message="assert 0">E assert 0</failure></testcase>
<testcase classname="test_a" name="test_known"><skipped type="pytest.xfail" message="" /></testcase>
<testcase classname="" name="test_b"><error message="collection failure">ImportError</error></testcase></testsuite></testsuites>`;
const NODE = `<testsuites><testcase name="top" classname="test"/><testsuite name="outer"><testsuite name="inner">
<testcase name="bad" classname="test" failure="x"><failure type="testCodeFailure" message="x">\u001b[31mx</failure></testcase>
<testcase name="later" classname="test"><skipped type="todo" message="true"/><failure type="testCodeFailure"/></testcase>
</testsuite></testsuite><!-- tests 3 --></testsuites>`;
const SUREFIRE = `<testsuite name="a.BTest" tests="1"><properties><property name="a" value="b"/></properties>
<testcase name="flaky" classname="a.BTest"><flakyFailure message="x"/><system-out><![CDATA[<testcase><failure/>]]></system-out></testcase></testsuite>`;

test("adds up the reports of different runners", () => {
  expect(read(PYTEST, NODE, SUREFIRE)).toEqual({
    passed: 3,
    failed: 3,
    skipped: 2,
    failures: ["test_a > test_bad[<1>]", "pytest > test_b", "outer > inner > bad"],
  });
  expect(readJUnit([Buffer.from(`\uFEFF${PYTEST.replaceAll("\n", "\r\n")}`, "utf16le")])).toEqual(
    read(PYTEST),
  );
});

test("is null without a test case", () => {
  expect([read(), read('<testsuites tests="3"/>'), read("<coverage><line/></coverage>")]).toEqual([
    null,
    null,
    null,
  ]);
});

test("counts every failure, and names the first in text that can be stored", () => {
  const counts = read(
    `<testsuite>${`<testcase name="a\0&#10;${"b".repeat(999)}"><error/></testcase>`.repeat(60)}</testsuite>`,
  );
  expect(counts).toMatchObject({ failed: 60, failures: Array(50).fill(`a ${"b".repeat(298)}`) });
});

test("expands no declared entity", () => {
  const report =
    '<!DOCTYPE a [<!ENTITY big "grown">]><testsuite><testcase name="&big;"><failure/></testcase></testsuite>';
  expect(read(report)?.failures).toEqual(["&big;"]);
});

test("says why a report is broken, wherever it was cut off", () => {
  expect(() => read("")).toThrow("A JUnit report cannot be read: it is empty");
  expect(() => read("<a>\n</b>")).toThrow(/line 2: Expected closing tag 'a'/);
  fc.assert(
    fc.property(fc.nat(PYTEST.length - 1), (length) => {
      expect(() => read(PYTEST.slice(0, length))).toThrow("A JUnit report cannot be read: ");
    }),
    { seed: 1 },
  );
});
