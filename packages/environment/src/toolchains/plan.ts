import semver from "semver";
import type { RepoFiles, RunScript, ToolchainPlan } from "../contract.ts";
import { type Install, installScript, LINKS } from "./install.ts";
import { type Pin, readPins } from "./pins.ts";
import { TOOLS, type Tool } from "./tools.ts";

/** From this release on, Go fetches what go.mod asks for through the module proxy. */
const GO_SWITCHES_SINCE = ">=1.21";

interface Sandbox {
  /** Such as 1.80.0-nightly. */
  versions: Map<Tool, string>;
  hasMise: boolean;
  goSwitches: boolean;
}

export async function planToolchains(files: RepoFiles, run: RunScript): Promise<ToolchainPlan> {
  const { pins, broken } = await readPins(files);
  const plan: ToolchainPlan = { install: null, path: [], variables: {}, mismatches: broken.map(unread) };
  if (pins.length === 0) return plan;
  const sandbox = await probe(pins, run);
  const installs: Install[] = [];
  for (const [tool, own] of Map.groupBy(pins, (pin) => pin.tool)) {
    const present = sandbox.versions.get(tool);
    const wanted = own.every((pin) => isMet(pin, present, false)) ? null : choose(tool, own, present);
    const goCanSwitch = tool === "go" && semver.satisfies(present ?? "", GO_SWITCHES_SINCE);
    const by = goCanSwitch && semver.satisfies(wanted ?? "", GO_SWITCHES_SINCE) ? "go" : "mise";
    if (wanted && goCanSwitch && own.every((pin) => pin.install === null)) {
      plan.variables.GOTOOLCHAIN = "auto";
    } else if (wanted && (by === "go" || sandbox.hasMise)) {
      installs.push({ tool, version: wanted, by });
      plan.path.push(`${LINKS}/${tool}/bin`);
      if (tool === "java") plan.variables.JAVA_HOME = `${LINKS}/java`;
      const conflicts = own.filter((pin) => !allows(pin, wanted));
      plan.mismatches.push(...conflicts.map((pin) => mismatch(pin, wanted)));
    } else {
      const cause = wanted ? ", and no mise to install it with" : "";
      const unmet = own.filter((pin) => !isMet(pin, present, sandbox.goSwitches));
      plan.mismatches.push(...unmet.map((pin) => mismatch(pin, present, cause)));
    }
  }
  if (installs.length > 0) plan.install = installScript(installs);
  return plan;
}

/** The pins that the sandbox does not meet as it is now, a sentence each. */
export async function toolchainMismatches(files: RepoFiles, run: RunScript): Promise<string[]> {
  const { pins, broken } = await readPins(files);
  if (pins.length === 0) return broken.map(unread);
  const { versions, goSwitches } = await probe(pins, run);
  const unmet = pins.filter((pin) => !isMet(pin, versions.get(pin.tool), goSwitches));
  return [...broken.map(unread), ...unmet.map((pin) => mismatch(pin, versions.get(pin.tool)))];
}

async function probe(pins: Pin[], run: RunScript): Promise<Sandbox> {
  const tools = [...new Set(pins.map((pin) => pin.tool))];
  const script = [
    // A version manager's complaint names versions too, so only a success counts.
    ...tools.map(
      (tool) => `if said=$(${TOOLS[tool].probe} 2>&1); then echo "$said" | sed 's/^/has ${tool}: /'; fi`,
    ),
    ...(tools.includes("go") ? ['echo "has switching: $(cd / && go env GOTOOLCHAIN 2>/dev/null)"'] : []),
    'if command -v mise >/dev/null; then echo "has mise"; fi',
  ];
  const { output } = await run(script.join("\n"));
  const versions = new Map<Tool, string>();
  for (const tool of tools) {
    const pattern = new RegExp(
      `^has ${tool}: (?:v|[A-Za-z]+ |go version go)?(\\d+(?:\\.\\d+){0,2})(-nightly|-beta)?`,
      "m",
    );
    const [, numbers = "", channel = ""] = output.match(pattern) ?? [];
    const version = semver.coerce(tool === "java" ? numbers.replace(/^1\./, "") : numbers);
    if (version) versions.set(tool, `${version}${channel}`);
  }
  return {
    versions,
    hasMise: /^has mise$/m.test(output),
    goSwitches: /^has switching: .*auto/m.test(output),
  };
}

function isMet(pin: Pin, version: string | undefined, goSwitches: boolean): boolean {
  if (version === undefined || pin.range === null) return false;
  if (goSwitches && pin.tool === "go" && pin.install === null) return true;
  const channel = pin.install?.match(/^(nightly|beta)/)?.[0];
  return channel ? version.endsWith(channel) : semver.satisfies(version.replace(/-.*/, ""), pin.range);
}

/** Whether what mise installs for `wanted`, which is the newest that starts so, can meet the pin. */
function allows({ range, install }: Pin, wanted: string): boolean {
  if (range === null) return false;
  const numbers = wanted.match(/^(?:temurin-)?([\d.]+)$/)?.[1];
  if (numbers === undefined) return install === wanted || install === null;
  return semver.satisfies([...numbers.split("."), 999, 999].slice(0, 3).join("."), range);
}

/** One version serves the whole sandbox. Null when the present one is as good as any. */
function choose(tool: Tool, pins: Pin[], present: string | undefined): string | null {
  const understood = pins.filter((pin) => pin.range !== null);
  const named = understood.find((pin) => pin.install !== null);
  if (named) {
    const suitsAll = (version: string): boolean => understood.every((pin) => allows(pin, version));
    if (!isMet(named, present, false)) return named.install;
    // The newest of the same line may do for a range that asks for more.
    return understood.some((pin) => !isMet(pin, present, false)) && suitsAll(named.install ?? "")
      ? named.install
      : null;
  }
  // Where the ranges contradict each other, those further down give way.
  for (let count = understood.length; count > 0; count--) {
    const kept = understood.slice(0, count);
    if (kept.every((pin) => isMet(pin, present, false))) return null;
    const version = candidates(tool, kept, present !== undefined).find((one) =>
      kept.every((pin) => allows(pin, one)),
    );
    if (version) return version;
  }
  return null;
}

/** Which releases exist is not known here, so these are the ones at the ranges' own bounds, best first. */
function candidates(tool: Tool, pins: Pin[], hasOlder: boolean): string[] {
  const { lineParts, newest } = TOOLS[tool];
  const bounds = pins
    .flatMap((pin) => new semver.Range(pin.range ?? "*").set.flat())
    .filter(({ value }) => value !== "");
  // A bound such as Node >=6 names a release that nobody wants, unless the present one is older still.
  const isOpen = bounds.every(({ operator }) => operator.startsWith(">"));
  if (bounds.length === 0 || (isOpen && !hasOlder)) return [newest];
  const versions = semver.rsort(bounds.map((bound) => bound.semver));
  const lines = versions.flatMap(({ major, minor }) =>
    lineParts === 1 ? [`${major}`, `${major - 1}`] : [`${major}.${minor}`, `${major}.${minor - 1}`],
  );
  const exact = versions.flatMap(({ major, minor, patch }) => [
    `${major}.${minor}`,
    `${major}.${minor}.${patch}`,
  ]);
  return [...lines, ...exact].filter((version) => !version.includes("-"));
}

function unread(message: string): string {
  return `${message} Any versions that it pins are not installed.`;
}

function mismatch({ tool, path, text, range }: Pin, version: string | undefined, cause = ""): string {
  const { name } = TOOLS[tool];
  const asked = `${path} asks for ${name} ${text.replace(/\p{Cc}/gu, " ").toWellFormed()}`;
  const has = `the sandbox has ${version ?? `no ${name}`}`;
  return range === null
    ? `${asked}, which is not a version that Nightjar knows; ${has}.`
    : `${asked}, but ${has}${cause}.`;
}
