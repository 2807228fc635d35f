import { ANY } from "../wildcards.ts";
import { parseGit } from "./git.ts";
import { type Arguments, byProgram, hasOption, parseArguments, valuesOf } from "./options.ts";
import { literalWord, replaceUnknown, unknownWords, type Word } from "./word.ts";

/** What a program runs on its caller's behalf. */
export interface Wrapped {
  commands?: Word[][];
  /** Shell scripts, each as the words that are joined to make it. */
  scripts?: Word[][];
  /** It runs the script on its standard input. */
  runsInput?: boolean;
  /** It changes nothing that matters, so allow rules see through it too. */
  transparent?: boolean;
  /** Only a rule without wildcards can allow it. */
  exactOnly?: boolean;
  /** What it runs can move the calling shell to another folder. */
  sameShell?: boolean;
  /** It first moves to this folder. */
  folder?: Word;
  /** Why what it runs cannot be told. */
  doubt?: string;
}

type Unwrap = (args: Word[]) => Wrapped;

/** A program whose command follows its options and `skipped` operands of its own. */
function prefix(valued: string, traits: Wrapped = {}, skipped = 0): Unwrap {
  return (args) => {
    const command = parseArguments(args, valued, true).operands.slice(skipped);
    return { ...traits, ...commandAfter(args, command) };
  };
}

function commandAfter(args: Word[], command: Word[]): Wrapped {
  const own = args.slice(0, args.length - command.length);
  const doubt = own.some(({ shape }) => shape.includes(ANY))
    ? "a wrapper's arguments are not fixed"
    : undefined;
  return { commands: command.length === 0 ? [] : [command], doubt };
}

function withoutAssignments(words: Word[]): Word[] {
  const start = words.findIndex(({ shape }) => shape !== "-" && !shape.includes("="));
  return start === -1 ? [] : words.slice(start);
}

function env(args: Word[]): Wrapped {
  const parsed = parseArguments(args, "-u -C -S -a --unset --chdir --split-string --argv0", true);
  const split = valuesOf(parsed, "-S --split-string");
  const [folder] = valuesOf(parsed, "-C --chdir");
  if (split.length > 0) {
    const scripts = [[literalWord("env"), ...split, ...parsed.operands]];
    return { scripts, folder, doubt: "env -S has quoting of its own" };
  }
  return { ...commandAfter(args, withoutAssignments(parsed.operands)), folder };
}

function sudo(args: Word[]): Wrapped {
  const valued = "-u -g -C -D -h -p -R -r -t -T -U --user --group --chdir --host --prompt --role --type";
  const parsed = parseArguments(args, valued, true);
  const command = withoutAssignments(parsed.operands);
  const runsInput = command.length === 0 && hasOption(parsed, "-s -i --shell --login");
  return { ...commandAfter(args, command), runsInput, folder: valuesOf(parsed, "-D --chdir")[0] };
}

function xargs(args: Word[]): Wrapped {
  const valued =
    "-a -d -E -I -L -n -P -s --arg-file --delimiter --max-args --max-procs --max-chars --process-slot-var";
  const parsed = parseArguments(args, valued, true);
  const legacy = args
    .slice(0, -parsed.operands.length)
    .flatMap(({ shape }) => /^-[0rtpx]*i(.*)/s.exec(shape)?.[1] ?? []);
  const marks = [...valuesOf(parsed, "-I --replace").map(({ shape }) => shape), ...legacy];
  const replaces = marks.length > 0 || hasOption(parsed, "--replace");
  const command = parsed.operands.length === 0 ? [literalWord("echo")] : parsed.operands;
  const filled = replaces
    ? command.map((word) => replaceUnknown(word, marks.at(-1) || "{}"))
    : [...command, unknownWords()];
  return {
    ...commandAfter(args, parsed.operands),
    commands: [filled],
    transparent: parsed.options.length === 0,
  };
}

function find(args: Word[]): Wrapped {
  const commands: Word[][] = [];
  let current: Word[] | null = null;
  for (const word of args) {
    if (current === null) {
      if (!/^-(exec|ok)(dir)?$/.test(word.shape)) continue;
      current = [];
      commands.push(current);
    } else if (word.shape === ";" || (word.shape === "+" && current.at(-1)?.text === "{}")) {
      current = null;
    } else {
      current.push(replaceUnknown(word, "{}"));
    }
  }
  return { commands, exactOnly: commands.length > 0 || args.some(({ shape }) => shape === "-delete") };
}

function shell(args: Word[]): Wrapped {
  const signed = args.map((word) =>
    /^\+[A-Za-z]+$/.test(word.shape) ? literalWord(`-${word.shape.slice(1)}`) : word,
  );
  // Unlike getopt's, the value of `-o` is always the next word, so `-oc pipefail` still has its `-c`.
  const reordered = signed.map((word) =>
    /^-[A-Za-z]*[oO][A-Za-z]+$/.test(word.shape) ? literalWord(`${word.shape.replace(/[oO]/, "")}o`) : word,
  );
  const parsed = parseArguments(reordered, "-o -O --rcfile --init-file", true);
  const [first] = parsed.operands.filter(({ shape }) => shape !== "-");
  if (hasOption(parsed, "--version --help")) return {};
  const { doubt } = commandAfter(args, parsed.operands);
  if (hasOption(parsed, "-c")) return { scripts: first === undefined ? [] : [[first]], doubt };
  return first === undefined || hasOption(parsed, "-s") ? { runsInput: true } : { doubt, ...source([first]) };
}

/** A script in a file is a program like any other. One that arrives through a pipe is not. */
function source([file]: Word[]): Wrapped {
  if (file === undefined) return {};
  if (/^\/(dev\/stdin|dev\/fd\/0|proc\/self\/fd\/0)$/.test(file.shape)) return { runsInput: true };
  const isPiped = /^\/(dev|proc)\//.test(file.shape) || file.shape === ANY;
  return isPiped ? { doubt: "a shell runs a script that is made at run time" } : {};
}

function flock(args: Word[]): Wrapped {
  const [, ...command] = parseArguments(args, "-w -E --timeout --wait --conflict-exit-code", true).operands;
  const isScript = command[0]?.shape === "-c" || command[0]?.shape === "--command";
  return { ...(isScript ? { scripts: [command.slice(1)] } : commandAfter(args, command)), exactOnly: true };
}

function scriptOption(parsed: Arguments): Wrapped {
  const scripts = valuesOf(parsed, "-c --command").map((word) => [word]);
  return { scripts, runsInput: scripts.length === 0 };
}

function command(args: Word[]): Wrapped {
  const parsed = parseArguments(args, "", true);
  return hasOption(parsed, "-v -V")
    ? {}
    : { commands: [parsed.operands], transparent: true, sameShell: true };
}

function watch(args: Word[]): Wrapped {
  const parsed = parseArguments(args, "-n -q --interval --equexit", true);
  const key = hasOption(parsed, "-x --exec") ? "commands" : "scripts";
  return { [key]: [parsed.operands], exactOnly: true };
}

function git(args: Word[]): Wrapped {
  const [subcommand, ...rest] = parseGit(args).words;
  const after = (name: string): Word[] => {
    const [action, ...command] = parseArguments(rest, "", true).operands;
    return action?.shape === name ? parseArguments(command, "", true).operands : [];
  };
  switch (subcommand?.shape) {
    case "rebase":
      return { scripts: valuesOf(parseArguments(rest, "-x --exec"), "-x --exec").map((word) => [word]) };
    case "bisect":
      return { commands: [after("run")] };
    case "submodule":
      return { scripts: [after("foreach")] };
    default:
      return {};
  }
}

function callback(args: Word[]): Wrapped {
  return { scripts: valuesOf(parseArguments(args, "-C"), "-C").map((word) => [word]) };
}

const transparent: Wrapped = { transparent: true };
const renames = (args: Word[]): Wrapped =>
  args.some(({ shape }) => /=|^-[pf]/.test(shape)) ? { doubt: "it gives a command another name" } : {};

const WRAPPERS = byProgram<Unwrap>({
  timeout: prefix("-s -k --signal --kill-after", transparent, 1),
  time: (args) => {
    const valued = "-o -f --output --format";
    const writes = hasOption(parseArguments(args, valued, true), "-o --output");
    return prefix(valued, { transparent: !writes })(args);
  },
  nice: prefix("-n --adjustment", transparent),
  stdbuf: prefix("-i -o -e --input --output --error", transparent),
  "nohup noglob": prefix("", transparent),
  builtin: prefix("", { ...transparent, sameShell: true }),
  exec: prefix("-a"),
  "busybox unbuffer chronic fakeroot unshare": prefix(""),
  "xvfb-run": prefix("-e -f -n -p -s -w --server-args --server-num"),
  setsid: prefix("", { exactOnly: true }),
  ionice: prefix("-c -n --class --classdata", { exactOnly: true }),
  "taskset chrt": prefix("", {}, 1),
  chroot: prefix("--userspec --groups", {}, 1),
  "strace ltrace": prefix("-e -o -s -p -u -E -P"),
  coproc: (args) => ({ commands: [args], doubt: "it starts a coprocess" }),
  parallel: (args) => ({ ...prefix("-j --jobs")(args), doubt: "parallel builds its commands at run time" }),
  "sudo doas": sudo,
  "su runuser script": (args) => scriptOption(parseArguments(args, "-c --command")),
  "sh bash dash ash zsh ksh": shell,
  "source .": source,
  eval: (args) => ({ scripts: [args[0]?.shape === "--" ? args.slice(1) : args], sameShell: true }),
  trap: (args) => ({ scripts: [parseArguments(args, "", true).operands.slice(0, 1)] }),
  "alias hash enable": renames,
  "mapfile readarray compgen": callback,
  ...{ git, env, xargs, find, flock, command, watch },
});

export function unwrap(program: string, args: Word[]): Wrapped {
  return WRAPPERS.get(program)?.(args) ?? {};
}
