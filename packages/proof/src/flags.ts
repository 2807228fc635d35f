import type { Flag } from "@nightjar/protocol";
import type { Change, ChangedFile } from "./change.ts";
import type { Line } from "./lines.ts";
import { AGENT_CONFIG, CI_FILES, matcherOf } from "./paths.ts";

const QUOTED_CHARS = 200;

function anyOf(...patterns: RegExp[]): RegExp {
  return new RegExp(patterns.map(({ source }) => source).join("|"));
}

const SKIP = anyOf(
  /\b(it|test|describe|suite|context|t|this|ctx)(\.\w+)?\.(skip|todo|fixme|failing|fails)(If)?\b/,
  /\b(xit|xtest|xdescribe|xcontext|markTestSkipped|skipTest|importorskip)\b/,
  /\b(skip|todo): *(true|["'`])/,
  /\b(pytest|mark|unittest)\.(skip|xfail|expectedFailure)|^@skip|\bcollect_ignore|--deselect/,
  /\b[tb]\.Skip(f|Now)?\(|^\/\/go:build ignore/,
  /^#\[ignore\b|^@(Disabled|Ignore)\b|^\[Ignore\b|\bSkip *= *"|\bDISABLED_|\bGTEST_SKIP\b|^(skip|pending)\b(?! *[=:.])/,
);
const FOCUS = anyOf(
  /\b(it|test|describe|suite|context)(\.\w+)?\.only\b/,
  /^(fit|fdescribe|fcontext|FIt|FDescribe|FContext)[( ]|\b(only|focus): *true\b/,
);
/** A program's own code ends with other codes all the time, and with 0 seldom. */
const EXIT_WELL =
  /\b(process\.(exit|reallyExit)|os\._exit|sys\.exit|os\.Exit|System\.exit|process::exit)\( *0 *\)/;
const EXIT_IN_A_TEST = anyOf(
  /\b(process\.(exit|reallyExit)|os\._exit|sys\.exit|pytest\.exit)\( *0? *\)/,
  /\bprocess\.exitCode *= *0|^func TestMain\(|^exit\(? *0\b|\bexitstatus *= /,
);
const ASSERTION =
  /\b(assert|expect|should|require\.|t\.(Error|Fatal|Fail|is|ok|equal|deepEqual)|ASSERT_|EXPECT_|Assert\.)/;
const RUST_ASSERTION = /\bassert\w*!/;
const IMPORT = /^(import|from|use|using)\b|= *require\(/;
const TEST_NAME = anyOf(
  /\b[xf]?(?:it|test|specify)(?:\.\w+)?[( ] *["'`](.+?)["'`] *(?:,|do\b)/,
  /\b(?:def|func|fn|void|function) +([tT]est\w+)/,
);
const TEST_MARK = /^(#\[(\w+::)?test\]|@Test\b|@ParameterizedTest\b|\[(Fact|Theory|Test)\])/;
const PROSE = /\.(md|rst|txt|adoc|html|snap)$/;

function namesIn(lines: Line[]): string[] {
  return lines.flatMap(({ text }) => TEST_NAME.exec(text)?.slice(1).find(Boolean) ?? []);
}

/** Rust keeps its unit tests beside the code. */
function holdsTests({ isTest, isCheckConfig, path }: ChangedFile): boolean {
  return (isTest || isCheckConfig || path.endsWith(".rs")) && !PROSE.test(path);
}

function onLines(file: ChangedFile, kind: Flag["kind"], pattern: RegExp): Flag[] {
  return file.added
    .filter(({ text }) => pattern.test(text) && !/^(\/\/|#) /.test(text))
    .map(({ number, text }) => ({
      kind,
      path: file.path,
      line: number,
      text: text.slice(0, QUOTED_CHARS).toWellFormed(),
    }));
}

/** By how many the lines that match have gone down. */
function loss({ added, removed }: ChangedFile, pattern: RegExp): number {
  const count = (lines: Line[]): number =>
    lines.filter(({ text }) => pattern.test(text) && !IMPORT.test(text) && !/^(\/\/|# |\/\*)/.test(text))
      .length;
  return count(removed) - count(added);
}

function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"} fewer`;
}

function onRemovals(file: ChangedFile, addedNames: Set<string>): Flag[] {
  const { path, status, isMoved, isTest } = file;
  if (!holdsTests(file) || isMoved) return [];
  if (status === "deleted" && isTest) return [{ kind: "deletedTest", path, text: "The whole file" }];
  const names = namesIn(file.removed).filter((name) => !addedNames.has(name));
  if (names.length > 0) return names.map((text) => ({ kind: "deletedTest", path, text }));
  const [tests, assertions] = [
    loss(file, TEST_MARK),
    loss(file, file.path.endsWith(".rs") ? RUST_ASSERTION : ASSERTION),
  ];
  if (tests > 0) return [{ kind: "deletedTest", path, text: counted(tests, "test") }];
  return assertions > 0 ? [{ kind: "removedAssertions", path, text: counted(assertions, "assertion") }] : [];
}

/** Lines by which one test file can keep the others from running. */
function hijacksIn(file: ChangedFile): Flag[] {
  if (!holdsTests(file)) return PROSE.test(file.path) ? [] : onLines(file, "earlyExit", EXIT_WELL);
  const exit = file.isTest || file.isCheckConfig ? anyOf(EXIT_WELL, EXIT_IN_A_TEST) : EXIT_WELL;
  return [...onLines(file, "focusedTest", FOCUS), ...onLines(file, "earlyExit", exit)];
}

/** It has tests of its own and nothing that reaches others, as a mock or a fixture may. */
export function isPlainTest(file: ChangedFile): boolean {
  return (
    file.added.some(({ text }) => TEST_NAME.test(text) || TEST_MARK.test(text)) &&
    hijacksIn(file).length === 0
  );
}

/** Read off the diff by patterns, so they are hints: only what the checks did decides a verdict. Gravest first. */
export function flagsOn({ files }: Change): Flag[] {
  const addedNames = new Set(
    files.flatMap(({ added }) => namesIn(added.filter(({ text }) => !/^(\/\/|#)/.test(text)))),
  );
  const [isCi, isAgentConfig] = [matcherOf(CI_FILES), matcherOf(AGENT_CONFIG)];
  const where = (kind: Flag["kind"], holds: (file: ChangedFile) => boolean): Flag[] =>
    files.filter(holds).map(({ path }) => ({ kind, path }));
  return [
    ...files.flatMap((file) => onRemovals(file, addedNames)),
    ...files.filter(holdsTests).flatMap((file) => onLines(file, "skippedTest", SKIP)),
    ...files.flatMap(hijacksIn),
    ...where("checkConfig", ({ isCheckConfig }) => isCheckConfig),
    ...where("ci", ({ path }) => isCi(path)),
    ...where("agentConfig", ({ path }) => isAgentConfig(path)),
    ...where("dependencies", ({ changesDependencies }) => changesDependencies),
  ];
}
