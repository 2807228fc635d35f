import { REPORTS_VARIABLE } from "@nightjar/protocol";
import { quote } from "shlex";
import { entriesAt, textAt } from "../files.ts";
import { type Reporting, reportingOf } from "./node-reports.ts";
import type { Project, Survey } from "./survey.ts";

/** In order: tests often need the build. Of each list, the first that a package has is taken. */
const CHECK_SCRIPTS = [["build"], ["typecheck", "type-check", "check-types"], ["lint"]];
const TEST_SCRIPTS = ["test", "test:ci", "test:run", "test:unit"];
/** A script that only runs the `test` script of every member. */
const TESTS_MEMBERS =
  /^(pnpm|npm)(?=.* (-r|--recursive|--workspaces|-ws)\b)( (-r|--recursive|--workspaces|-ws|--if-present|--parallel|--stream|run|test))+$/;
const WATCHES =
  /--watch(All)?(?![\w-]|[= ]false)|\b(vitest (watch|dev)|nodemon)\b|\b(vitest|mocha|tsc)\b[^&|;]{0,200} (-w|--ui)\b/;
const MAX_SCRIPT_CHARS = 5000;
const MAX_STEPS = 10;
const UNFIT = /no test specified|--(fix|write)\b/;

export interface Scripts {
  tool: string;
  path: string;
  manifest: unknown;
  /** The manifests of its workspace's members. */
  members: unknown[];
  isBerry: boolean;
  /** Node has a JUnit reporter since 20. */
  isOldNode: boolean;
}

type Checks = Required<Pick<Project, "checks" | "tools">>;

export function nodeChecks(survey: Survey, scripts: Scripts): Checks {
  const others = CHECK_SCRIPTS.flatMap((names) => {
    const own = firstFit(scripts.manifest, names);
    if (own) return [`${scripts.tool} run ${own}`];
    const shared = names.find((name) => membersWith(scripts, name).length > 0);
    return (shared && inEveryMember(scripts, shared)) ?? [];
  });
  const tests = ownTests(survey, scripts) ?? memberTests(scripts) ?? unreportedTests(survey, scripts);
  return { tools: tests.tools, checks: [...new Set([...others, ...tests.checks])] };
}

export function hasTests(manifest: unknown): boolean {
  return firstFit(manifest, TEST_SCRIPTS) !== undefined;
}

export function dependenciesOf(manifest: unknown): string[] {
  return ["dependencies", "devDependencies"].flatMap((key) => entriesAt(manifest, key).map(([name]) => name));
}

function scriptOf(manifest: unknown, name: string): string {
  return textAt(manifest, "scripts", name)?.trim().slice(0, MAX_SCRIPT_CHARS) ?? "";
}

/** A check has to end, and must not change the sources. */
function firstFit(manifest: unknown, names: string[]): string | undefined {
  return names.find((name) => {
    const texts = [name, ...stepsOf(manifest, name)].map((step) => scriptOf(manifest, step));
    return texts.every((text) => text !== "" && !WATCHES.test(text) && !UNFIT.test(text));
  });
}

/** The scripts that this one runs, when it does nothing else. Otherwise itself. */
function stepsOf(manifest: unknown, name: string): string[] {
  const text = scriptOf(manifest, name);
  const names = entriesAt(manifest, "scripts").map(([other]) => other);
  const prefix = text.match(/^pnpm run ["']\/\^([\w-]+:)(\.\*)?\/["']$/)?.[1];
  const steps = prefix
    ? names.filter((other) => other.startsWith(prefix))
    : text
        .split("&&")
        .map((part) => part.trim().match(/^(?:npm run|(?:pnpm|yarn)(?: run)?) (\S+)$/)?.[1] ?? "");
  const isPlain =
    steps.length > 0 &&
    steps.length <= MAX_STEPS &&
    steps.every((step) => /^\w[\w:.-]*$/.test(step) && names.includes(step));
  return isPlain && !names.includes(`pre${name}`) && !names.includes(`post${name}`) ? steps : [name];
}

/** None when one of them is unfit for a check. */
function membersWith({ members }: Scripts, name: string): unknown[] {
  const owners = members.filter((manifest) => scriptOf(manifest, name) !== "");
  return owners.every((manifest) => firstFit(manifest, [name])) ? owners : [];
}

function inEveryMember({ tool, isBerry }: Scripts, script: string): string | null {
  if (tool === "pnpm") return `pnpm --recursive run ${script}`;
  if (tool === "npm") return `npm run ${script} --workspaces --if-present`;
  // Yarn 1 fails on a member that lacks the script.
  return isBerry ? `yarn workspaces foreach --all --topological run ${script}` : null;
}

function reportingFor(scripts: Scripts, manifest: unknown, name: string, report: string): Reporting | null {
  const dependencies = [scripts.manifest, manifest].flatMap(dependenciesOf);
  const reporting = reportingOf(scriptOf(manifest, name), dependencies, report);
  return reporting?.runner === "node" && scripts.isOldNode ? null : reporting;
}

function run(tool: string, script: string, { variables, flags }: Reporting): string {
  const separator = tool === "npm" && flags.length > 0 ? ["--"] : [];
  return [...variables, tool, "run", script, ...separator, ...flags].join(" ");
}

function ownTests(survey: Survey, scripts: Scripts): Checks | null {
  const { tool, manifest } = scripts;
  const own = firstFit(manifest, TEST_SCRIPTS);
  const steps = (own ? stepsOf(manifest, own) : []).map((name) => ({
    name,
    reporting: reportingFor(scripts, manifest, name, survey.report()),
  }));
  if (!steps.some(({ reporting }) => reporting)) return null;
  return {
    checks: steps.map(({ name, reporting }) =>
      reporting ? run(tool, name, reporting) : `${tool} run ${name}`,
    ),
    tools: steps.flatMap(({ reporting }) => reporting?.tools ?? []),
  };
}

/** One check for the workspace, so that a member which is added later is tested too. */
function memberTests(scripts: Scripts): Checks | null {
  const { tool, manifest } = scripts;
  if (tool === "yarn" || (hasTests(manifest) && !TESTS_MEMBERS.test(scriptOf(manifest, "test")))) return null;
  // It runs in a shell in each member, whose process id names that member's report.
  const report = `$${REPORTS_VARIABLE}/$$.xml`;
  const [first, ...others] = membersWith(scripts, "test").map((one) =>
    reportingFor(scripts, one, "test", report),
  );
  if (!first || others.some((other) => other?.runner !== first.runner)) return null;
  const command = run(tool, "--if-present test", first);
  // npm would stop at the first member that fails.
  const noting = quote(`${command} || echo >> "$failed"`);
  const check =
    tool === "pnpm"
      ? `pnpm --recursive --no-bail exec sh -c ${quote(command)}`
      : `export failed=$(mktemp) && npm exec --workspaces --call ${noting} && [ ! -s "$failed" ]`;
  return { checks: [check], tools: first.tools };
}

function unreportedTests(survey: Survey, scripts: Scripts): Checks {
  const { tool, path, manifest } = scripts;
  const own = firstFit(manifest, TEST_SCRIPTS);
  const shared = membersWith(scripts, "test").length > 0 ? inEveryMember(scripts, "test") : null;
  const command = own ? `${tool} run ${own}` : shared;
  const hint = dependenciesOf(manifest).includes("jest")
    ? " With Jest, add jest-junit and propose again."
    : "";
  survey.notes.add(
    command
      ? `The tests of ${path} are judged by their exit code. For a result per test, have them write JUnit XML into $${REPORTS_VARIABLE}.${hint}`
      : `${path} has no test script that runs once and ends, so no check runs its tests.`,
  );
  // Runners that would otherwise watch go by this variable.
  return { checks: command ? [`CI=true ${command}`] : [], tools: [] };
}
