import type { Task } from "@nightjar/protocol";
import type { NightjarClient } from "@nightjar/sdk";
import { UsageError } from "./exit-codes.ts";
import { oneLine, shortId } from "./words.ts";

const WHOLE_ID = /[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}/;
const SHORT_ID = /(?:^|-)([\da-f]{4,8})$/;

/** From an id or a page's address; or from a short id, its first four characters or more, or a branch. */
export function idIn(reference: string, noun: string): { whole?: string; matches(id: string): boolean } {
  const text = reference.trim().toLowerCase();
  const whole = WHOLE_ID.exec(text)?.[0];
  if (whole) return { whole, matches: (id) => id === whole };
  const short = SHORT_ID.exec(text)?.[1];
  if (short) return { matches: (id) => shortId(id).startsWith(short) };
  throw new UsageError(`"${oneLine(reference)}" is not the id of a ${noun}, such as 3f9a1c2e.`);
}

export function theOne<Item extends { id: string }>(
  found: Item[],
  { reference, noun, list }: { reference: string; noun: string; list: string },
): Item {
  const [first, second] = found;
  if (!first) throw new Error(`There is no ${noun} ${reference}. \`${list}\` lists them.`);
  if (!second) return first;
  throw new Error(
    [`${reference} fits more than one ${noun}:`, ...found.map(({ id }) => `  ${id}`)].join("\n"),
  );
}

export async function findTask(client: NightjarClient, reference: string): Promise<Task> {
  const { whole, matches } = idIn(reference, "task");
  if (whole) return client.getTask(whole);
  // The search knows the words of each task's branch, of which the short id is one.
  const { items } = await client.listTasks({ q: reference.trim().split("-").at(-1), limit: 200 });
  const found = items.filter(({ id }) => matches(id));
  return theOne(found, { reference, noun: "task", list: "nightjar ls" });
}
