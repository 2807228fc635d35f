import { posix } from "node:path";
import { HOME_DIR, WORKSPACE_DIR } from "@nightjar/protocol";
import ignore, { type Ignore } from "ignore";
import { isWithin } from "./places.ts";

/** Matching time grows as a path's depth to the power of a pattern's double stars. */
const MAX_DOUBLE_STARS = 3;
const MAX_PATH_DEPTH = 128;

const ANCHORS: [prefix: string, folder: string][] = [
  ["//", "/"],
  ["~/", HOME_DIR],
  ["/", WORKSPACE_DIR],
];

export function pathPatternProblem(specifier: string): string | null {
  const segments = specifier.split("/");
  if (specifier.startsWith("!")) return "negates a pattern, which is not supported";
  if (segments.includes("..")) return 'holds "..": write the path from its root, as //path';
  if (/(^|[^\\])(\\\\)*\\$/.test(specifier)) return "ends in a lone backslash";
  if (/\[[^\]]*$/.test(specifier.replace(/\\./g, ""))) return 'has a "[" that is never closed';
  if (/(?<!\\)\{.*,.*\}/.test(specifier))
    return "holds {a,b}, which gitignore syntax lacks: write a rule each";
  const doubleStars = segments.filter((segment) => segment === "**").length;
  return doubleStars > MAX_DOUBLE_STARS ? `holds more than ${MAX_DOUBLE_STARS} "**"` : null;
}

/** The specifier that names one absolute path. */
export function specifierOf(path: string): string {
  const escaped = (rest: string): string => rest.replace(/[\\*?[\]{]| $/g, "\\$&");
  if (isWithin(WORKSPACE_DIR, path)) return escaped(path.slice(WORKSPACE_DIR.length));
  return isWithin(HOME_DIR, path) ? `~${escaped(path.slice(HOME_DIR.length))}` : `/${escaped(path)}`;
}

/** The specifier of a Read or Edit rule: gitignore syntax below an anchor. */
export class PathPattern {
  /** A name that fits each segment, to try a command's glob against. */
  readonly sampleNames: string[];
  /** The deepest folder that holds all that the pattern can match. */
  readonly base: string;
  /** Text that every matching path holds. Looking for it spares most paths the matcher. */
  readonly #clue: string;
  readonly #anchor: string;
  readonly #lines: string[];
  readonly #restricts: boolean;
  #matcher: Ignore | undefined;

  /** A pattern that `restricts`, as deny and ask rules do, is read widely. */
  constructor(specifier: string, restricts: boolean) {
    const [prefix, anchor] = ANCHORS.find(([start]) => specifier.startsWith(start)) ?? ["", WORKSPACE_DIR];
    const rest = posix.normalize(specifier.slice(prefix.length)).replace(/^\.\/?$/, "**");
    const floats = /^[^/]+\/?$/.test(rest) || (restricts && /^[^/]+\/\*\*$/.test(rest));
    const line = prefix === "" && floats ? `**/${rest}` : `/${rest}`;
    // In gitignore, `src/*` takes in all below the folders that it matches.
    this.#lines = !restricts && line.endsWith("/*") ? [line, `!${line}/`] : [line];
    this.#anchor = anchor;
    this.#restricts = restricts;
    const segments = line.split("/");
    const firstWild = segments.findIndex((segment) => /[*?[]/.test(segment));
    const fixed = firstWild === -1 ? segments : segments.slice(0, firstWild);
    this.base = posix.resolve(anchor, `.${fixed.join("/").replace(/\\(.)/g, "$1")}`);
    this.#clue = line.split(/\[.*\]|[*?/\\\s]/s).reduce((a, b) => (b.length > a.length ? b : a));
    this.sampleNames = segments.flatMap(samplesOf);
  }

  matches(path: string): boolean {
    if (!path.includes(this.#clue) || !isWithin(this.#anchor, path) || path === this.#anchor) return false;
    const relative = path.slice(this.#anchor === "/" ? 1 : this.#anchor.length + 1);
    if (relative.split("/").length > MAX_PATH_DEPTH) return this.#restricts;
    this.#matcher ??= ignore({ ignoreCase: false, allowRelativePaths: true }).add(this.#lines);
    return this.#matcher.ignores(relative);
  }

  /** Whether a folder is known to hold what the pattern names. Any-depth patterns count for their anchor. */
  liesBelow(folder: string): boolean {
    return isWithin(folder, this.base) || this.matches(`${folder}/any`);
  }
}

function samplesOf(segment: string): string[] {
  if (/^\**$/.test(segment)) return [];
  const fixed = segment.replace(/\[(.)[^\]]*\]/g, "$1").replaceAll("?", "x");
  return [fixed.replaceAll("*", "x"), fixed.replace(/^\*/, "x").replaceAll("*", "")];
}
