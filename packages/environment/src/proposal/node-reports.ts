import { quote } from "shlex";

/** How to make a `test` script write a report. */
export interface Reporting {
  runner: string;
  tools: string[];
  /** Assignments that go before the command. */
  variables: string[];
  flags: string[];
}

const MOCHA_REPORTER_PATH = "~/.local/lib/mocha-junit.cjs";
/** Mocha takes one reporter, so this one is two. */
const MOCHA_REPORTER =
  'const { Spec, XUnit } = require("module").createRequire(process.cwd() + "/")("mocha").reporters; ' +
  "module.exports = class extends XUnit { constructor(...all) { super(...all); new Spec(...all); } };";
const WRAPPERS = /^((\w+=\S*|cross-env|npx|c8|nyc|--\S+)\s+)*/;

/** `report` goes inside double quotes. Null for a script that added flags could break. */
export function reportingOf(script: string, dependencies: string[], report: string): Reporting | null {
  if (/junit|xunit|--outputFile|--test-reporter/i.test(script)) return null;
  const none = { tools: [], variables: [], flags: [] };
  if (
    script.match(/\b(node|tsx)\s[^&|;]*--test(?![\w-])/g)?.length === 1 &&
    !script.includes("NODE_OPTIONS")
  ) {
    // Node would take flags after the script's file names for more files.
    const options = `--test-reporter=spec --test-reporter-destination=stdout --test-reporter=junit --test-reporter-destination=${report}`;
    return { ...none, runner: "node", variables: [`NODE_OPTIONS="$NODE_OPTIONS ${options}"`] };
  }
  // Flags reach only the script's last command.
  const last = (script.split("&&").at(-1) ?? "").trim();
  if (/[|;&<>#]| -- /.test(last)) return null;
  const runner = last.replace(WRAPPERS, "").split(/\s/)[0];
  if (runner === "vitest") {
    const flags = ["--reporter=default", "--reporter=junit", `--outputFile.junit="${report}"`];
    // It keeps Vitest from watching. `--run` could clash with the script's own.
    return { ...none, runner, variables: ["CI=true"], flags };
  }
  if (runner === "jest" && dependencies.includes("jest-junit")) {
    const flags = ["--reporters=default", "--reporters=jest-junit"];
    return { ...none, runner, variables: [`JEST_JUNIT_OUTPUT_FILE="${report}"`], flags };
  }
  if (runner === "mocha") {
    const tools = [`mkdir -p ~/.local/lib && echo ${quote(MOCHA_REPORTER)} > ${MOCHA_REPORTER_PATH}`];
    return {
      ...none,
      runner,
      tools,
      flags: ["--reporter", MOCHA_REPORTER_PATH, `--reporter-option output="${report}"`],
    };
  }
  return null;
}
