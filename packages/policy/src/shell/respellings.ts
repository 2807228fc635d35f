import { posix } from "node:path";
import { parseGit } from "./git.ts";
import { byProgram, parseArguments } from "./options.ts";
import { literalWord, type Word } from "./word.ts";

const MAX_RESPELLINGS = 64;

/** Gives commands that mean the same, or that the program is told to run. */
type Respell = (args: Word[], program: string) => Word[][];

/** The spellings of an option that a rule may have used, by subcommand. The long one comes first. */
const GIT_OPTIONS = byProgram<string[][]>({
  push: [["--force", "-f"], ["--force-with-lease"], ["--mirror"], ["--delete", "-d"]],
  reset: [["--hard"]],
  clean: [["--force", "-f"]],
});

function command(names: string, args: Word[]): Word[] {
  return [...names.split(" ").map(literalWord), ...args];
}

/** Without its global options, and with each option that rules tend to name put first. */
function git(args: Word[]): Word[][] {
  const { words } = parseGit(args);
  const [subcommand, ...rest] = words;
  const name = subcommand?.shape ?? "";
  const { options, operands } = parseArguments(rest, "-o -e --push-option --repo --exclude");
  const given = options.map((option) => option.name);
  if (name === "push" && operands.some(({ shape }) => shape.startsWith("+"))) given.push("--force");
  const isGiven = ([long = "", short]: string[]): boolean =>
    given.some(
      (each) =>
        each === short || each === long || (each !== "--force" && each.length > 2 && long.startsWith(each)),
    );
  const fronted = (GIT_OPTIONS.get(name) ?? []).filter(isGiven).flat();
  return [command("git", words), ...fronted.map((option) => command(`git ${name} ${option}`, operands))];
}

/** A program whose subcommand follows global options. The subcommands in `runners` start another program. */
function tool(valued: string, runners = ""): Respell {
  return (args, program) => {
    // As in `cargo +nightly`.
    const own = args[0]?.shape.startsWith("+") ? args.slice(1) : args;
    const words = parseArguments(own, valued, true).operands;
    const [subcommand, ...rest] = words;
    if (subcommand?.shape === "workspace") return [command(program, rest.slice(1))];
    const runs = runners.split(" ").includes(subcommand?.shape ?? " ");
    return [command(program, words), ...(runs ? runner(rest) : [])];
  };
}

function runner(args: Word[]): Word[][] {
  const [name, ...rest] = parseArguments(args, "-p --package --from --with --python", true).operands;
  return name === undefined ? [] : [[literalWord(name.text.replace(/(?<=.)@.*/, "")), ...rest]];
}

/** A build tool, which takes any number of goals. */
function goals(program: string, valued: string): Respell {
  return (args) =>
    parseArguments(args, valued).operands.map(({ text }) =>
      command(program, [literalWord(program === "gradle" ? text.replace(/^.*:/, "") : text)]),
    );
}

const RESPELLINGS = byProgram<Respell>({
  git,
  npm: tool("-w -C --workspace --prefix --registry --userconfig --loglevel --tag --access --otp", "exec x"),
  pnpm: tool("-F -C --filter --dir --registry", "exec dlx"),
  "yarn bun": tool("-F --cwd --filter --registry", "exec dlx x"),
  cargo: tool("-C -Z --config --color"),
  "uv poetry pdm hatch pipx bundle": tool("-C -P --directory --project", "run exec"),
  "docker podman": tool("-H -c -l --host --context --config --log-level"),
  systemctl: tool("-H -M --host --machine"),
  "npx pnpx bunx uvx": runner,
  "python python3": ([option, ...rest]) => (option?.shape === "-m" && rest.length > 0 ? [rest] : []),
  "mvn mvnw": goals("mvn", "-f -s -P -D -T --file --settings --projects"),
  "gradle gradlew": goals("gradle", "-x -p -P -D --exclude-task --project-dir --tests"),
});

/** Other spellings of a command, so that a deny or ask rule for one covers all. No allow rule sees them. */
export function respellings(words: Word[]): Word[][] {
  const found = new Map([[keyOf(words), words]]);
  for (const [name, ...args] of found.values()) {
    if (name === undefined || found.size > MAX_RESPELLINGS) continue;
    const program = posix.basename(name.shape);
    const others = [
      [literalWord(program), ...args],
      ...(program.startsWith("git-") ? [command(`git ${program.slice(4)}`, args)] : []),
      ...(RESPELLINGS.get(program)?.(args, program) ?? []),
    ];
    for (const other of others) if (!found.has(keyOf(other))) found.set(keyOf(other), other);
  }
  return [...found.values()].slice(1);
}

function keyOf(words: Word[]): string {
  return words.map(({ text }) => text).join(" ");
}
