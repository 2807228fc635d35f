import { type Word, wordAfter } from "./word.ts";

export interface Option {
  /** With its dashes. */
  name: string;
  value?: Word;
}

export interface Arguments {
  options: Option[];
  operands: Word[];
}

/**
 * Reads arguments as getopt does. `valued` lists the options that take a value, with spaces between.
 * With `inOrder`, all from the first operand on is left alone, as a wrapper does with its command.
 */
export function parseArguments(args: readonly Word[], valued = "", inOrder = false): Arguments {
  const options: Option[] = [];
  const operands: Word[] = [];
  const remaining = args.values();
  const next = (): Word | undefined => remaining.next().value;
  for (const word of remaining) {
    const { shape } = word;
    if (shape === "--") break;
    if (shape.startsWith("--")) {
      const [name = shape] = shape.split("=", 1);
      const attached = name === shape ? undefined : wordAfter(word, name.length + 1);
      options.push({ name, value: attached ?? (isAmong(name, valued) ? next() : undefined) });
    } else if (/^-./s.test(shape)) {
      options.push(...shortOptions(word, valued, next));
    } else {
      operands.push(word);
      if (inOrder) break;
    }
  }
  return { options, operands: [...operands, ...remaining] };
}

const MAX_CLUSTER_CHARS = 256;

function shortOptions(word: Word, valued: string, next: () => Word | undefined): Option[] {
  const options: Option[] = [];
  for (let index = 1; index < Math.min(word.shape.length, MAX_CLUSTER_CHARS); index++) {
    const name = `-${word.shape[index]}`;
    if (isAmong(name, valued)) {
      return [
        ...options,
        { name, value: index + 1 < word.shape.length ? wordAfter(word, index + 1) : next() },
      ];
    }
    options.push({ name });
  }
  return options;
}

/** A long option may be abbreviated. */
function isAmong(name: string, names: string): boolean {
  const isLong = name.length > 2;
  return names.split(/\s+/).some((known) => (isLong ? known.startsWith(name) : known === name));
}

function findOptions({ options }: Arguments, names: string): Option[] {
  return options.filter(({ name }) => isAmong(name, names));
}

export function hasOption(parsed: Arguments, names: string): boolean {
  return findOptions(parsed, names).length > 0;
}

export function valuesOf(parsed: Arguments, names: string): Word[] {
  return findOptions(parsed, names).flatMap(({ value }) => value ?? []);
}

/** A table with one entry for each of several names, given with spaces between. */
export function byProgram<Entry>(table: Record<string, Entry>): ReadonlyMap<string, Entry> {
  return new Map(
    Object.entries(table).flatMap(([names, entry]) =>
      names.split(/\s+/).map((name) => [name, entry] as const),
    ),
  );
}
