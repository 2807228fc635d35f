import { HOME_DIR, STATE_DIR, WORKSPACE_DIR } from "@nightjar/protocol";
import { type Sandbox, SandboxFileError } from "@nightjar/sandbox";
import { type OpenSecret, spellingsOf } from "@nightjar/store";

const FOLDERS = [WORKSPACE_DIR, HOME_DIR, STATE_DIR, "/tmp", "/dev/shm"];
const SEARCH =
  "rg --no-config --no-messages -uuu --text --multiline --fixed-strings --files-with-matches --null --file -";
const AS_ROOT = ["bash", "--norc", "-c", 'exec sudo "$(command -v "$0")" "$@"'];
/** Found, not found, and some files unreadable. */
const SEARCH_STATUSES = new Set<number | null>([0, 1, 2]);
const OTHERS_PROCESSES = 'grep -sL "^Uid:.$UID\\b" /proc/[0-9]*/status';
const SEARCH_LIMITS = { timeoutMs: 5 * 60_000, maxOutputBytes: 64 * 1024 };
/** A shorter value, or one in more files, is likely an ordinary word, and blanking it would break what was installed. */
const MIN_BLANKED_CHARS = 16;
const MAX_BLANKED_FILES = 50;
const MAX_FILE_BYTES = 16 * 1024 * 1024;
const NAMED_FILES = 5;

function listed(paths: string[]): string {
  const more = paths.length - NAMED_FILES;
  return paths.slice(0, NAMED_FILES).join(", ") + (more > 0 ? ` and ${more} more` : "");
}

/** ripgrep takes a pattern a line, so one of several lines is looked for by its longest. */
function patternsFor(spellings: string[]): string[] {
  return spellings.map((form) => form.split(/\r?\n/).reduce((a, b) => (b.length > a.length ? b : a)));
}

/** With as many bytes, so that offsets in a binary file hold. False when a copy is left. */
async function blank(sandbox: Sandbox, path: string, spellings: string[]): Promise<boolean> {
  try {
    const bytes = await sandbox.readFile(path, { offset: 0, length: MAX_FILE_BYTES });
    if (bytes.length === MAX_FILE_BYTES) return false;
    for (const spelling of spellings) {
      for (let at = bytes.indexOf(spelling); at !== -1; at = bytes.indexOf(spelling, at + 1)) {
        bytes.fill("x", at, at + Buffer.byteLength(spelling));
      }
    }
    await sandbox.writeFile(path, bytes);
    return !patternsFor(spellings).some((pattern) => bytes.includes(pattern));
  } catch (error) {
    if (error instanceof SandboxFileError) return false;
    throw error;
  }
}

interface Search {
  signal: AbortSignal;
  /** Setup could write anywhere. */
  sudo: boolean;
}

export interface Leftovers {
  /** For people. */
  warnings: string[];
  /** No copy is left that the search could find. */
  isClean: boolean;
}

async function findCopies(
  sandbox: Sandbox,
  spellings: string[],
  { signal, sudo }: Search,
): Promise<{ paths: string[]; isCut: boolean }> {
  const searches = [[...SEARCH.split(" "), ...FOLDERS]];
  if (sudo) searches.push([...AS_ROOT, ...SEARCH.split(" "), "--one-file-system", "/", ...FOLDERS]);
  const stdin = Buffer.from(patternsFor(spellings).join("\n"));
  const results = await Promise.all(
    searches.map((argv) => sandbox.exec({ argv, stdin, signal, ...SEARCH_LIMITS })),
  );
  const paths = results.flatMap(({ stdout }) => stdout.toString().split("\0").slice(0, -1));
  const isCut = results.some(({ ending, exitCode }) => ending !== "exited" || !SEARCH_STATUSES.has(exitCode));
  return { paths: [...new Set(paths)].sort(), isCut };
}

async function clearSecret(
  sandbox: Sandbox,
  { name, value }: OpenSecret,
  search: Search,
): Promise<Leftovers> {
  const spellings = spellingsOf(value);
  const { paths, isCut } = await findCopies(sandbox, spellings, search);
  const mayBlank = value.length >= MIN_BLANKED_CHARS && paths.length <= MAX_BLANKED_FILES;
  const blanked: string[] = [];
  for (const path of mayBlank ? paths : []) if (await blank(sandbox, path, spellings)) blanked.push(path);
  const left = paths.filter((path) => !blanked.includes(path));
  const warnings = [
    blanked.length > 0 && `Setup wrote the secret ${name} to ${listed(blanked)}. It was blanked out there.`,
    left.length > 0 && `The secret ${name} is for setup only, but the agent can read it in ${listed(left)}.`,
    isCut && `The search for copies of the secret ${name} did not finish.`,
  ].filter((message) => message !== false);
  return { warnings, isClean: left.length === 0 && !isCut };
}

/** The guest cannot stop these, and they still have the secrets. */
async function checkForDaemons(sandbox: Sandbox): Promise<Leftovers> {
  const { stdout } = await sandbox.exec({
    argv: ["bash", "--norc", "-c", OTHERS_PROCESSES],
    ...SEARCH_LIMITS,
  });
  const warning =
    "Setup left a process running with sudo, which could write a secret down after the search for copies.";
  return { warnings: stdout.length > 0 ? [warning] : [], isClean: stdout.length === 0 };
}

/** Takes setup's own secrets out of the sandbox, once its processes have been stopped. */
export async function clearSetupSecrets(
  sandbox: Sandbox,
  secrets: OpenSecret[],
  search: Search,
): Promise<Leftovers> {
  const forSetup = secrets.filter(({ kind }) => kind === "setup");
  const all = search.sudo && forSetup.length > 0 ? [await checkForDaemons(sandbox)] : [];
  for (const secret of forSetup) all.push(await clearSecret(sandbox, secret, search));
  search.signal.throwIfAborted();
  return { warnings: all.flatMap(({ warnings }) => warnings), isClean: all.every(({ isClean }) => isClean) };
}
