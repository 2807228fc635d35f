import { posix } from "node:path";
import { TooComplexError } from "./cursor.ts";
import { parseGit } from "./git.ts";
import { byProgram, parseArguments } from "./options.ts";
import { literalWord, type Word } from "./word.ts";

const MAX_ROUNDS = 12;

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
  // Git takes the start of a long option for the whole, unless that start is an option itself.
  const abbreviates = (each: string, long: string): boolean =>
    each.length > 2 && each !== "--force" && long.startsWith(each);
  const isGiven = (spellings: string[]): boolean =>
    spellings.some((spelling) => given.some((each) => each === spelling || abbreviates(each, spelling)));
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
  let fresh = [words];
  for (let round = 0; fresh.length > 0; round++) {
    if (round > MAX_ROUNDS) throw new TooComplexError("it has too many programs that start one another");
    const others = new Map(fresh.flatMap(respell).map((other) => [keyOf(other), other]));
    fresh = [...others].filter(([key]) => !found.has(key)).map(([, other]) => other);
    for (const other of fresh) found.set(keyOf(other), other);
  }
  return [...found.values()].slice(1);
}

function respell([name, ...args]: Word[]): Word[][] {
  if (name === undefined) return [];
  const program = posix.basename(name.shape);
  return [
    [literalWord(program), ...args],
    ...(program.startsWith("git-") ? [command(`git ${program.slice(4)}`, args)] : []),
    ...(RESPELLINGS.get(program)?.(args, program) ?? []),
  ];
}

function keyOf(words: Word[]): string {
  return words.map(({ text }) => text).join(" ");
}
