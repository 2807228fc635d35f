import { posix } from "node:path";
import type { Access } from "../rulebook.ts";
import { parseGit } from "./git.ts";
import { type Arguments, byProgram, hasOption, parseArguments, valuesOf } from "./options.ts";
import { literalWord, type Word, wordAfter } from "./word.ts";

export interface FileOperand {
  access: Access;
  word: Word;
  /** If it is a folder, all below it is taken in too. */
  recursive?: boolean;
  removes?: boolean;
}

type Operands = (args: Word[]) => FileOperand[];

const RECURSIVE = "-r -R --recursive";
const CONTEXT = "-A -B -C -m --after-context --before-context --max-count";
const PATTERNS = "-e -f --regexp --file --expression";

function each(access: Access, words: Word[], traits: Partial<FileOperand> = {}): FileOperand[] {
  return words
    .filter(({ shape }) => shape !== "-" && shape !== "")
    .map((word) => ({ access, word, ...traits }));
}

function plain(access: Access, valued = ""): Operands {
  return (args) => each(access, parseArguments(args, valued).operands);
}

/** The files of a program whose first operand is a pattern or a script, unless an option gave that. */
function afterPattern(parsed: Arguments): Word[] {
  return hasOption(parsed, PATTERNS) ? parsed.operands : parsed.operands.slice(1);
}

function search(parsed: Arguments, recursive: boolean): FileOperand[] {
  const files = afterPattern(parsed);
  const searched = recursive && files.length === 0 ? [literalWord(".")] : files;
  return [...each("read", searched, { recursive }), ...each("read", valuesOf(parsed, "-f --file"))];
}

function grep(args: Word[]): FileOperand[] {
  const parsed = parseArguments(
    args,
    `${PATTERNS} ${CONTEXT} -d -D --context --include --exclude --exclude-dir`,
  );
  const recurses = valuesOf(parsed, "-d --directories").some(({ shape }) => shape.startsWith("rec"));
  return search(parsed, recurses || hasOption(parsed, `${RECURSIVE} --dereference-recursive`));
}

function ripgrep(args: Word[]): FileOperand[] {
  const parsed = parseArguments(args, `${PATTERNS} ${CONTEXT} -g -t -T -r -j -M -E --context --glob --type`);
  return parsed.options.some(({ name }) => name === "--files") ? [] : search(parsed, true);
}

function sed(args: Word[]): FileOperand[] {
  // The suffix of `-i` is attached, and must not be read as more options.
  const withoutSuffix = args.map((word) => (/^-[nErsuz]*i/.test(word.shape) ? literalWord("-i") : word));
  const parsed = parseArguments(withoutSuffix, `${PATTERNS} -l`);
  return [
    ...search(parsed, false),
    ...each("edit", hasOption(parsed, "-i --in-place") ? afterPattern(parsed) : []),
  ];
}

function transfer(
  kind: "copy" | "move",
  valued = "-t -S -m -o -g --target-directory --suffix --mode",
): Operands {
  return (args) => {
    const parsed = parseArguments(args, valued);
    const [folder] = valuesOf(parsed, "-t --target-directory");
    const sources = folder ? parsed.operands : parsed.operands.slice(0, -1);
    const target = folder ?? parsed.operands.at(-1);
    if (target === undefined) return [];
    // Whether the target is a folder cannot be told from here, so both readings count.
    const inside = sources.map((word) => ({
      ...word,
      text: `${target.text}/${posix.basename(word.text)}`,
      shape: `${target.shape}/${posix.basename(word.shape)}`,
    }));
    const isFolder = folder !== undefined || sources.length > 1 || /(^|\/)\.{0,2}$/.test(target.shape);
    const recursive = kind === "move" || hasOption(parsed, `${RECURSIVE} -a --archive`);
    return [
      ...each("read", sources, { recursive }),
      ...each("edit", kind === "move" ? sources : [], { recursive }),
      ...each("edit", isFolder ? inside : [target, ...inside]),
    ];
  };
}

/** A reader that may write to the file named by `-o`, or else to a second operand. */
function filter(valued: string, output: "-o" | "second"): Operands {
  return (args) => {
    const parsed = parseArguments(args, `${valued} -o --output`);
    const written = output === "second" ? parsed.operands.slice(1) : valuesOf(parsed, "-o --output");
    return [...each("read", parsed.operands), ...each("edit", written)];
  };
}

function git(args: Word[]): FileOperand[] {
  const [subcommand, ...rest] = parseGit(args).words;
  const parsed = parseArguments(rest, `${PATTERNS} --output -S -G -L --grep --author`);
  const name = subcommand?.shape ?? "";
  if (["rm", "mv", "restore"].includes(name)) return each("edit", parsed.operands);
  if (!["show", "diff", "log", "blame", "cat-file", "grep"].includes(name)) return [];
  // `HEAD:.env` names the file `.env`, and `:!.env` leaves it out.
  const files = (name === "grep" ? afterPattern(parsed) : parsed.operands)
    .filter(({ shape }) => !/^:([!^]|\(exclude)/.test(shape))
    .map((word) => wordAfter(word, word.shape.lastIndexOf(":") + 1));
  return [...each("read", files), ...each("edit", valuesOf(parsed, "--output"))];
}

/** The first operand is a filter, and `.api.key` there is no file. */
function jq(args: Word[]): FileOperand[] {
  const isVariable = (index: number): boolean => /^--(arg|argjson)$/.test(args[index]?.shape ?? "");
  const rest = args.filter((_, index) => !isVariable(index - 1) && !isVariable(index - 2));
  const parsed = parseArguments(rest, "-o -p -I --indent");
  const operands = parsed.operands.slice(
    /^(e|ea|eval|eval-all)$/.test(parsed.operands[0]?.shape ?? "") ? 1 : 0,
  );
  return each("read", operands.slice(hasOption(parsed, "-f --from-file") ? 0 : 1));
}

function dd(args: Word[]): FileOperand[] {
  const named = (key: string): Word[] =>
    args.filter(({ shape }) => shape.startsWith(key)).map((word) => wordAfter(word, key.length));
  return [...each("read", named("if=")), ...each("edit", named("of="))];
}

function diff(args: Word[]): FileOperand[] {
  const parsed = parseArguments(args, "-x -I -U -C --exclude --from-file --to-file");
  const files = [...parsed.operands, ...valuesOf(parsed, "--from-file --to-file")];
  return each("read", files, { recursive: hasOption(parsed, RECURSIVE) });
}

function remove(args: Word[]): FileOperand[] {
  const parsed = parseArguments(args);
  return each("edit", parsed.operands, { recursive: hasOption(parsed, RECURSIVE), removes: true });
}

function find(args: Word[]): FileOperand[] {
  const written = args.filter((_, index) => /^-(fprint|fls)/.test(args[index - 1]?.shape ?? ""));
  return each("edit", written);
}

const OPERANDS = byProgram<Operands>({
  "cat tac nl less more od hexdump strings base64 base32 rev paste comm cmp column fold fmt join expand zcat":
    plain("read"),
  "head tail": plain("read", "-n -c --lines --bytes"),
  cut: plain("read", "-d -f -c -b"),
  "source .": (args) => each("read", args.slice(0, 1)),
  "awk gawk mawk": (args) => search(parseArguments(args, "-f -e -F -v --file"), false),
  "jq yq": jq,
  "grep egrep fgrep": grep,
  rg: ripgrep,
  sort: filter("-k -t -S -T", "-o"),
  uniq: filter("-f -s -w", "second"),
  xxd: filter("-l -s -c -g", "second"),
  "cp ln install": transfer("copy"),
  rsync: transfer("copy", "-e -f -T --rsh --filter --exclude --include --suffix"),
  mv: transfer("move"),
  "rm rmdir unlink shred": remove,
  tee: plain("edit"),
  touch: plain("edit", "-d -r -t --date --reference"),
  mkdir: plain("edit", "-m --mode"),
  truncate: plain("edit", "-s -r --size --reference"),
  "chmod chown chgrp": (args) =>
    each(
      "edit",
      parseArguments(args).operands.filter(({ shape }, index) => index > 0 || /[./]/.test(shape)),
    ),
  ...{ sed, git, dd, diff, find },
});

/** The files that a recognised program reads or changes. Any other program gives none. */
export function fileOperands(program: string, args: Word[]): FileOperand[] {
  return OPERANDS.get(program)?.(args) ?? [];
}
