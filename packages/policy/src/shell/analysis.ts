import { posix } from "node:path";
import { HOME_DIR, WORKSPACE_DIR } from "@nightjar/protocol";
import { Spelling, spellScript } from "./command-pattern.ts";
import { Reading, TooComplexError } from "./cursor.ts";
import { type FileOperand, fileOperands } from "./file-operands.ts";
import { type Flow, type Folders, follow, resolveShape, stay, UNKNOWN_FOLDER, union } from "./folders.ts";
import { definesAlias, parseGit } from "./git.ts";
import { type Grammar, guessStatement } from "./grammar.ts";
import { tokenize } from "./lexer.ts";
import { parseArguments } from "./options.ts";
import { isReadOnly } from "./read-only.ts";
import { respellings } from "./respellings.ts";
import { assignedName, isDynamic, literalWord, type Token, type Word } from "./word.ts";
import { unwrap, type Wrapped } from "./wrappers.ts";

const MAX_PARSED_CHARS = 500_000;
const MAX_RULED_CHARS = 10_000;
/** Setting these does not change which program runs, or what it loads. */
const SAFE_VARIABLE =
  /^(NODE_ENV|LANG|LANGUAGE|LC_[A-Z]+|TZ|TERM|COLUMNS|CI|NO_COLOR|FORCE_COLOR|RUST_BACKTRACE|RUST_LOG|PYTHONUNBUFFERED|PYTHONDONTWRITEBYTECODE|GOOS|GOARCH|CGO_ENABLED)$/;
/** These evaluate a name's subscript, so that `a[$(cmd)]` runs even in single quotes. */
const EVALUATES_NAMES = /^(let|declare|typeset|local|export|readonly|unset|read|printf|test|\[\[?)$/;

/** A command that runs only if it is read-only, allowed by a rule, or approved. */
export interface Need {
  /** From the whole command down to the one inside its transparent wrappers. A rule for any will do. */
  spellings: Spelling[];
  readOnly: boolean;
  exactOnly: boolean;
}

export interface FileUse extends FileOperand {
  folders: Folders;
  isRedirect?: boolean;
}

/** All that can be told of a command line without running it. */
export interface Analysis {
  /** Every command at every level of wrapping, for deny and ask rules. */
  commands: Spelling[];
  /** The same, each only as it was written. */
  programs: Spelling[];
  scripts: string[];
  needs: Need[];
  files: FileUse[];
  /** Every word, since any may be what an unknown path turns out to be. */
  words: Word[];
  /** Why it may run commands that are not in `commands`. */
  doubt: string | null;
  /** Why no allow rule may cover it, although its commands are known. */
  dynamic: string | null;
}

interface Place {
  folders: Folders;
  /** Inside a wrapper that is judged as a whole, so that this command needs no rule of its own. */
  covered: boolean;
  input?: Word;
}

export function analyse(command: string, cwd: string, grammar: Grammar): Analysis {
  const analyser = new Analyser(posix.resolve("/", cwd), grammar);
  try {
    if (command.length > MAX_PARSED_CHARS)
      throw new TooComplexError(`it is over ${MAX_PARSED_CHARS} characters long`);
    if (command.length > MAX_RULED_CHARS)
      analyser.found.dynamic = `it is over ${MAX_RULED_CHARS} characters long`;
    analyser.source(command, { folders: [analyser.cwd], covered: false });
  } catch (error) {
    if (!(error instanceof TooComplexError)) throw error;
    analyser.reading.addDoubt(error.message);
  }
  return { ...analyser.found, doubt: analyser.reading.doubt };
}

class Analyser {
  readonly found: Omit<Analysis, "doubt"> = {
    commands: [],
    programs: [],
    scripts: [],
    needs: [],
    files: [],
    words: [],
    dynamic: null,
  };
  readonly reading = new Reading();
  readonly cwd: string;
  readonly #grammar: Grammar;

  constructor(cwd: string, grammar: Grammar) {
    this.cwd = cwd;
    this.#grammar = grammar;
  }

  source(text: string, place: Place): Flow {
    return this.#script(tokenize(text, this.reading), place);
  }

  #script(tokens: Token[], { folders, covered }: Place): Flow {
    this.found.scripts.push(spellScript(tokens));
    const statement = this.#grammar.parse(tokens);
    if (statement === null) this.reading.addDoubt("it is not valid shell syntax");
    const visited = new Set<Token>();
    let reached = folders;
    const flow = follow(statement ?? guessStatement(tokens), folders, (command, here) => {
      for (const token of command) visited.add(token);
      reached = union(reached, here);
      return this.#command(command, { folders: here.length > 0 ? here : reached, covered });
    });
    // What is left heads a loop, a case or a function, or redirects a compound command.
    for (const [index, token] of tokens.entries()) {
      if (!visited.has(token)) this.#structure(token, tokens[index + 1], { folders: reached, covered });
    }
    return flow;
  }

  #structure(token: Token, next: Token | undefined, place: Place): void {
    if (token.kind !== "syntax") {
      this.#expand(token, place);
      if (token.kind === "arithmetic") this.found.dynamic ??= "it evaluates arithmetic";
      this.#checkSubscripts([token.word]);
    } else if (
      token.text === "function" ||
      (token.text === "(" && next?.kind === "syntax" && next.text === ")")
    ) {
      this.found.dynamic ??= "it defines a function";
    } else if (/^(for|select)$/.test(token.text) && next?.kind === "word" && /[A-Z]/.test(next.word.text)) {
      this.found.dynamic ??= "its loop sets a variable that programs may read";
    }
  }

  #expand(token: Token & { word: Word }, place: Place, isPrinted = false): void {
    const { word } = token;
    if (token.kind !== "redirect" || token.use !== "text") this.found.words.push(word);
    for (const script of word.nested) this.reading.nest(() => this.#script(script, place));
    const isPlainVariable = isPrinted && token.kind === "word" && !/\$[([]|`|\$\{(?!\w+\})/.test(word.source);
    if (isDynamic(word) && !isPlainVariable) this.found.dynamic ??= "part of it is known only when it runs";
    if (token.kind === "redirect" && (token.use === "read" || token.use === "edit")) {
      this.found.files.push({ access: token.use, word, folders: place.folders, isRedirect: true });
    }
  }

  #command(tokens: Token[], place: Place): Flow {
    const all = tokens.flatMap((token) => (token.kind === "word" ? token.word : []));
    const start = all.findIndex((word) => assignedName(word) === undefined);
    const assignments = start === -1 ? all : all.slice(0, start);
    const words = all.slice(assignments.length);
    for (const token of tokens) if ("word" in token) this.#expand(token, place, all[0]?.shape === "echo");
    this.#checkSubscripts(assignments);
    if (words.length === 0) this.#checkAssignments(assignments);
    if (assignments.length > 0) this.found.commands.push(new Spelling(all));

    const inputs = tokens.filter((token) => token.kind === "redirect" && token.operator.startsWith("<"));
    const input =
      inputs.length === 1 && inputs[0]?.kind === "redirect" && inputs[0].use === "text"
        ? inputs[0].word
        : undefined;
    if (assignments.every(isSafeAssignment)) {
      return this.#run(words, { ...place, input }, assignments.length > 0 ? [new Spelling(all)] : []);
    }
    const exactOnly = this.#unwrapped(words).exactOnly ?? false;
    if (!place.covered) this.found.needs.push({ spellings: [new Spelling(all)], readOnly: false, exactOnly });
    return this.#run(words, { ...place, input, covered: true }, []);
  }

  #unwrapped([name, ...args]: Word[]): Wrapped {
    return unwrap(posix.basename(name?.shape ?? ""), args);
  }

  /** `outer` spells the transparent wrappers around it. */
  #run(words: Word[], place: Place, outer: Spelling[]): Flow {
    const [name, ...args] = words;
    if (name === undefined) return stay(place.folders);
    const program = posix.basename(name.shape);
    if (isDynamic({ ...name, shape: program }) || name.glob) {
      this.reading.addDoubt("its program is chosen at run time");
    }
    if (EVALUATES_NAMES.test(program)) this.#checkSubscripts(args);
    if (/^(export|declare|typeset|local|readonly)$/.test(program)) this.#checkAssignments(args);
    const spelling = new Spelling(words);
    const folders = this.#record(program, spelling, place.folders);
    const wrapped = this.#unwrapped(words);
    const spellings = [...outer, spelling];
    const seenThrough = !!wrapped.transparent && program === name.shape && !!wrapped.commands?.[0]?.length;
    if (!place.covered && !seenThrough) {
      // Another repository's configuration can make git run programs.
      const isElsewhere =
        program === "git" && folders.some((path) => path !== this.cwd && path !== WORKSPACE_DIR);
      const readOnly =
        (isReadOnly(words) && !isElsewhere) ||
        (name.shape === "export" && args.length > 0 && args.every(isSafeAssignment));
      this.found.needs.push({ spellings, readOnly, exactOnly: wrapped.exactOnly ?? false });
    }
    const inner = { ...place, covered: place.covered || !seenThrough };
    const flow = this.reading.nest(() => this.#runWrapped(wrapped, inner, spellings));
    return wrapped.sameShell ? flow : flowAfter(name.shape, args, place.folders);
  }

  /** Notes a command's spellings and files, and gives the folders that it works in. */
  #record(program: string, spelling: Spelling, shellFolders: Folders): Folders {
    const args = spelling.words.slice(1);
    const { commands, programs, files } = this.found;
    let folders = shellFolders;
    programs.push(spelling);
    commands.push(spelling);
    commands.push(...respellings(spelling.words).map((words) => new Spelling(words)));
    if (program === "git") {
      const call = parseGit(args);
      if (definesAlias(call)) this.reading.addDoubt("it defines a git alias");
      folders = call.folders.reduce(enter, folders);
    }
    for (const operand of fileOperands(program, args)) files.push({ ...operand, folders });
    return folders;
  }

  #runWrapped(wrapped: Wrapped, outside: Place, spellings: Spelling[]): Flow {
    const { commands = [], scripts = [], folder, doubt, runsInput } = wrapped;
    const place = folder ? { ...outside, folders: enter(outside.folders, folder) } : outside;
    if (doubt) this.reading.addDoubt(doubt);
    if (runsInput && !place.input) this.reading.addDoubt("a shell runs whatever it is fed");
    let flow = stay(place.folders);
    for (const command of commands) flow = this.#run(command, place, spellings);
    for (const words of runsInput && place.input ? [[place.input]] : scripts) {
      if (words.some((word) => isDynamic(word) || word.glob))
        this.reading.addDoubt("it runs a script that is made at run time");
      flow = this.source(words.map(({ text }) => text).join(" "), place);
    }
    return flow;
  }

  #checkSubscripts(words: Word[]): void {
    const runsCode = ({ shape }: Word): boolean => /\$\(|`/.test(shape.slice(shape.search(/\w\[|$/)));
    if (words.some(runsCode)) this.reading.addDoubt("an array subscript may run a command");
  }

  #checkAssignments(words: Word[]): void {
    const name = words.map(assignedName).find((each) => /^(HOME|CDPATH|PS4|BASH_ENV)$/.test(each ?? ""));
    if (name) this.reading.addDoubt(`it sets ${name}, which changes how the shell reads the rest`);
  }
}

function isSafeAssignment(word: Word): boolean {
  return SAFE_VARIABLE.test(assignedName(word) ?? "");
}

function enter(folders: Folders, { shape, glob }: Word): Folders {
  return glob ? [UNKNOWN_FOLDER] : union(folders.map((folder) => resolveShape(folder, shape)));
}

function flowAfter(program: string, args: Word[], folders: Folders): Flow {
  if (program === "exit") return stay([]);
  if (program !== "cd" && program !== "pushd" && program !== "popd") return stay(folders);
  const [target = literalWord(program === "cd" ? HOME_DIR : "-")] = parseArguments(args).operands;
  const goesBack = /^(-|\+\d+)$/.test(target.shape);
  return { succeeded: goesBack ? [UNKNOWN_FOLDER] : enter(folders, target), failed: folders };
}
