import { type Arguments, hasOption, parseArguments, valuesOf } from "./options.ts";
import type { Word } from "./word.ts";

const VALUED_GLOBALS = "-C -c --git-dir --work-tree --namespace --config-env --attr-source --super-prefix";
const HARMLESS_GLOBALS = [
  "-C",
  "-P",
  "--no-pager",
  "--no-optional-locks",
  "--literal-pathspecs",
  "--version",
];
const WRITES_OR_RUNS =
  "--output --ext-diff --textconv --filters -O --open-files-in-pager --show-signature --help";
const LISTING_VALUES = "--contains --no-contains --merged --no-merged --points-at --sort --format";
const LISTING_FLAGS = `${LISTING_VALUES} -l --list -a --all -r --remotes -v --verbose --show-current --no-color`;

const ALWAYS_READ = new Set(
  `status diff log show blame grep ls-files ls-tree cat-file rev-parse rev-list merge-base describe shortlog
  show-ref for-each-ref name-rev check-ignore check-attr diff-tree count-objects version`.split(/\s+/),
);

export interface GitCall {
  globals: Arguments;
  /** The subcommand and its arguments. */
  words: Word[];
  /** The values of `-C`, in order. */
  folders: Word[];
}

export function parseGit(args: readonly Word[]): GitCall {
  const globals = parseArguments(args, VALUED_GLOBALS, true);
  return { globals, words: globals.operands, folders: valuesOf(globals, "-C") };
}

export function definesAlias({ globals }: GitCall): boolean {
  return valuesOf(globals, "-c --config-env").some(({ shape }) => /^alias\./i.test(shape));
}

export function isReadOnlyGit({ globals, words: [subcommand, ...args] }: GitCall): boolean {
  if (!globals.options.every(({ name }) => HARMLESS_GLOBALS.includes(name))) return false;
  const parsed = parseArguments(args, `${LISTING_VALUES} -S -G`);
  if (hasOption(parsed, WRITES_OR_RUNS)) return false;
  const { operands } = parsed;
  const [first] = operands;
  const onlyOptions = (names: string): boolean =>
    parsed.options.every(({ name }) => names.split(" ").includes(name));
  switch (subcommand?.shape) {
    case undefined:
      return true;
    case "branch":
    case "tag":
      return onlyOptions(LISTING_FLAGS) && (first === undefined || hasOption(parsed, "-l --list"));
    case "remote":
      return first === undefined || first.shape === "get-url";
    case "stash":
      return args[0]?.shape === "list" || args[0]?.shape === "show";
    case "worktree":
      return args[0]?.shape === "list";
    case "reflog":
      return first === undefined || args[0]?.shape === "show";
    case "config":
      return (
        onlyOptions("--get --get-all --get-regexp --list -l --local --global --show-origin") &&
        (/^(--get.*|--list|-l|get|list)$/.test(args[0]?.shape ?? "") ||
          (operands.length === 1 && !!first?.shape.includes(".")))
      );
    default:
      return ALWAYS_READ.has(subcommand?.shape ?? "");
  }
}
