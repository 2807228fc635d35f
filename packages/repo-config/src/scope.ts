import picomatch from "picomatch";
import type { Document } from "./front-matter.ts";
import { CONFIG_LIMITS } from "./limits.ts";

/** The files whose touch brings something into the model's context. */
export interface Scope {
  /** "" is the repo's top. */
  folder: string;
  /** From `folder`. With none, every file in it counts. */
  globs: string[];
}

const MAX_GLOB_CHARS = 500;

function count(text: string, pattern: RegExp): number {
  return text.match(pattern)?.length ?? 0;
}

/** A glob becomes a regular expression in the worker, where one with many choices could run for hours. */
export function isTame(glob: string): boolean {
  return (
    glob.length <= MAX_GLOB_CHARS &&
    count(glob, /\*+/g) <= 6 &&
    count(glob, /\{/g) <= 4 &&
    glob.split("/").every((segment) => count(segment, /\*+/g) <= 3)
  );
}

/** Parentheses stand for themselves, as in `app/(shop)/**`. A folder's name covers all below it. */
export function matchesGlob(glob: string, path: string): boolean {
  const plain = glob.replace(/^\.?\/|\/$/g, "").replace(/\\?([()|+])/g, "\\$1");
  return plain !== "" && picomatch([plain, `${plain}/**`], { dot: true, nonegate: true })(path);
}

export function covers({ folder, globs }: Scope, path: string): boolean {
  if (folder !== "" && !path.startsWith(`${folder}/`)) return false;
  const inside = folder === "" ? path : path.slice(folder.length + 1);
  const { true: excluded = [], false: included = ["**"] } = Object.groupBy(globs, (glob) =>
    glob.startsWith("!") ? "true" : "false",
  );
  return (
    included.some((glob) => matchesGlob(glob, inside)) &&
    !excluded.some((glob) => matchesGlob(glob.slice(1), inside))
  );
}

/** Null for what applies from the start. */
export function scopeOf(folder: string, document?: Document): Scope | null {
  const written = document?.list("paths", /[,\n]/) ?? [];
  const globs = written.filter(isTame).slice(0, CONFIG_LIMITS.globs);
  if (globs.length < written.length)
    document?.remark(
      `${written.length - globs.length} of its paths are too many or too complex, and are ignored.`,
    );
  return folder === "" && globs.length === 0 ? null : { folder, globs };
}

export function describeScope({ folder, globs }: Scope): string {
  const matching = globs.length > 0 ? ` that matches ${globs.join(", ")}` : "";
  return `a file${folder && ` in ${folder}`}${matching} is read or edited`;
}
