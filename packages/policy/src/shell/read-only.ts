import { isReadOnlyGit, parseGit } from "./git.ts";
import { byProgram, hasOption, parseArguments, valuesOf } from "./options.ts";
import { isDynamic, type Word } from "./word.ts";

type Check = (args: Word[]) => boolean;

/** No argument makes these write a file or run a program. */
const HARMLESS = new Set(
  `ls cat echo pwd head tail grep egrep fgrep wc which diff stat du df cd pushd popd true false : basename dirname
  realpath readlink cut tr nl tac rev comm cmp paste column fold seq sleep whoami id uname nproc md5sum sha1sum
  sha256sum od hexdump strings type exit jq`.split(/\s+/),
);

const SED_ADDRESS = String.raw`(\d+|\$|/[^/\\\[\n]*/)`;
const SED_PRINTS = new RegExp(`^(${SED_ADDRESS}(,(${SED_ADDRESS}|\\+\\d+))?)?[pqd=]$`);
const SED_SUBSTITUTES = /^s\/[^/\\[\n]*\/[^/\\\n]*\/[gip\d]*$/;

function without(options: string, valued = ""): Check {
  return (args) => !hasOption(parseArguments(args, valued), options);
}

/** sed's language can write files and run programs, so only plain printing and substituting pass. */
function sed(args: Word[]): boolean {
  const parsed = parseArguments(args, "-e");
  const given = valuesOf(parsed, "-e");
  const scripts = given.length > 0 ? given : parsed.operands.slice(0, 1);
  const commands = scripts.flatMap(({ shape }) => shape.split(";").map((part) => part.trim()));
  return (
    parsed.options.every(({ name }) => ["-n", "-e", "-E", "-r"].includes(name)) &&
    commands.every((command) => SED_PRINTS.test(command) || SED_SUBSTITUTES.test(command))
  );
}

/** `-v` and the comparisons of numbers evaluate their operands as arithmetic, which can run commands. */
function test(args: Word[]): boolean {
  const isNumber = (index: number): boolean => /^-?\d+$/.test(args[index]?.shape ?? "");
  return args.every(({ shape }, index) =>
    /^-(eq|ne|lt|le|gt|ge)$/.test(shape)
      ? isNumber(index - 1) && isNumber(index + 1)
      : !/^-[vR]$/.test(shape),
  );
}

const CHECKED = byProgram<Check>({
  find: (args) => !args.some(({ shape }) => /^-(exec|ok|delete|fprint|fls)/.test(shape)),
  sort: without("-o --output --compress-program -T --temporary-directory --files0-from", "-k -t"),
  uniq: (args) => parseArguments(args, "-f -s -w").operands.length <= 1,
  rg: without("--pre --hostname-bin -z --search-zip", "-e -g -t"),
  file: without("-m -f -C -z -Z --magic-file --files-from --compile --uncompress"),
  tree: without("-o -R"),
  date: (args) => args.every(({ shape }) => /^(\+|-[uR]$|-I|--utc$|--iso-8601)/.test(shape)),
  printf: ([format]) => !/^-|%[^%a-zA-Z]*[a-zA-Z]?n/.test(format?.shape.replaceAll("\\n", "") ?? ""),
  set: (args) => args.length > 0 && args.every(({ shape }) => /^([-+][euxo]+|pipefail)$/.test(shape)),
  command: ([option]) => option?.shape === "-v" || option?.shape === "-V",
  "test [ [[": test,
  git: (args) => isReadOnlyGit(parseGit(args)),
  sed,
});

export function isReadOnly([program, ...args]: Word[]): boolean {
  const name = program?.shape ?? "";
  if (HARMLESS.has(name)) return true;
  // A glob could match a file that is named like an option.
  if (args.some((word) => word.glob || isDynamic(word))) return false;
  return CHECKED.get(name)?.(args) ?? false;
}
