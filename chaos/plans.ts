import type { ScriptedCall } from "@nightjar/testing/model-server";
import { lingerCommand } from "@nightjar/testing/process-tree";
import type { Witness } from "@nightjar/testing/witness";
import { Random } from "./random.ts";

export type Files = Record<string, string>;

export const BASE_FILES: Files = {
  ".gitignore": "built/\n",
  "notes.txt": "Notes\n",
  "old.txt": "To be moved\n",
  "src/marks.txt": "start\nend\n",
};
export const SETUP = "mkdir built && echo ready > built/tool";
export const ASK_RULE = "Bash(tee:*)";

/** Most of them would leave a trace if they were done twice, or not at all. */
export interface Action {
  call: ScriptedCall;
  /** A command that prints how often the action has taken effect. Without one, it is safe to repeat. */
  count?: string;
}

export interface Turn {
  message: string;
  /** The actions of a step do not depend on each other, since the later ones run after an interrupted one. */
  steps: Action[][];
  /** What the branch must hold afterwards. */
  files: Files;
}

export interface Plan {
  number: number;
  turns: Turn[];
  /** The witness's paths that must be requested exactly once. */
  effects: string[];
}

export interface World {
  witness: Pick<Witness, "curl">;
  /** Names the background processes that tasks leave behind. */
  mark: string;
}

export function taskNumberIn(text: string): number {
  return Number(/task[ -](\d+)/i.exec(text)?.[1]);
}

function bash(command: string, count?: string): Action {
  return { call: { name: "Bash", input: { command } }, count };
}

function linesWith(word: string, path: string): string {
  return `cat ${path} 2>/dev/null | grep -cx ${word} || true`;
}

/** Each method gives an action and applies it to `files`, so the expected tree owes nothing to the service. */
class Planner {
  readonly files = { ...BASE_FILES };
  readonly effects: string[] = [];
  readonly #number: number;
  readonly #world: World;
  readonly #commits = ["Add the first files"];
  #words = 0;

  constructor(number: number, world: World) {
    this.#number = number;
    this.#world = world;
  }

  write(): Action {
    const word = this.#newWord();
    const [path, content] = [`new/${word}.txt`, `${word}\n`];
    this.files[path] = content;
    const input = { file_path: `/workspace/${path}`, content };
    return { call: { name: "Write", input }, count: linesWith(word, path) };
  }

  edit(): Action {
    const word = this.#newWord();
    const path = "src/marks.txt";
    this.files[path] = this.files[path]?.replace("end", `${word}\nend`) ?? "";
    const input = { file_path: `/workspace/${path}`, old_string: "end", new_string: `${word}\nend` };
    return { call: { name: "Edit", input }, count: linesWith(word, path) };
  }

  /** Needs what setup made, which git ignores. */
  append(): Action {
    const word = this.#newWord();
    this.files["notes.txt"] += `${word}\n`;
    return bash(`test -f built/tool && echo ${word} >> notes.txt`, linesWith(word, "notes.txt"));
  }

  appendIfApproved(): Action {
    const word = this.#newWord();
    this.files["approved.txt"] = `${word}\n`;
    return bash(`echo ${word} | tee -a approved.txt`, linesWith(word, "approved.txt"));
  }

  move(): Action {
    this.files["src/moved.txt"] = this.files["old.txt"] ?? "";
    delete this.files["old.txt"];
    return bash("mv old.txt src/moved.txt", "ls src | grep -c moved || true");
  }

  /** The first request is where a fault can strike before the effect. */
  callOut(): Action {
    const { curl } = this.#world.witness;
    const path = `effect/task-${this.#number}/${this.#newWord()}`;
    this.effects.push(path);
    return bash(
      `${curl(`calling/task-${this.#number}`)} && sleep 0.1 && ${curl(path)}`,
      curl(`count/${path}`),
    );
  }

  linger(): Action {
    return bash(lingerCommand(this.#world.mark));
  }

  commit(): Action {
    const word = this.#newWord();
    this.#commits.unshift(word);
    return bash(`git commit -qa --allow-empty -m ${word}`, `git log --format=%s | grep -cx ${word} || true`);
  }

  /** Puts the agent's own commits in the tree, where their loss would show. */
  listCommits(): Action {
    this.files["commits.txt"] = `${this.#commits.join("\n")}\n`;
    return bash("git log --format=%s > commits.txt");
  }

  #newWord(): string {
    return `t${this.#number}w${++this.#words}`;
  }
}

export function planTask(seed: number, number: number, world: World): Plan {
  const random = new Random(`${seed} task ${number}`);
  const planner = new Planner(number, world);
  const step = (...names: ("write" | "edit" | "append" | "move" | "callOut" | "linger")[]): Action[] =>
    random.shuffled(names).map((name) => planner[name]());
  const read = { call: { name: "Read", input: { file_path: "/workspace/src/marks.txt" } } };
  const steps = [
    [read, ...step("linger", "append")],
    step("edit", "callOut", random.pick(["write", "move"] as const)),
    [planner.commit()],
    [...step("write", "callOut"), ...(number % 5 === 2 ? [planner.appendIfApproved()] : [])],
    [planner.listCommits()],
  ];
  const turns = [{ message: `Do task ${number}`, steps, files: { ...planner.files } }];
  if (number % 4 === 1) {
    const more = [step("edit", "append", "callOut"), [planner.listCommits()]];
    turns.push({ message: `Go on with task ${number}`, steps: more, files: { ...planner.files } });
  }
  return { number, turns, effects: planner.effects };
}
