import { Id, SearchText, TaskFilter } from "@nightjar/protocol";
import { createParser, type SingleParserBuilder } from "nuqs";
import { z } from "zod";

/** A value that the service would refuse counts as none. */
export function inUrl<Value extends string>(
  schema: z.ZodType<Value | undefined>,
): SingleParserBuilder<Value> {
  return createParser({ parse: (text) => schema.safeParse(text).data || null, serialize: String });
}

export const ID = inUrl(Id);
export const SEARCH = inUrl(SearchText);
export const DAYS = { from: inUrl(z.iso.date()), to: inUrl(z.iso.date()) };
export const TASK_FILTERS = {
  teamId: ID,
  repoId: ID,
  userId: ID,
  batchId: ID,
  model: inUrl(TaskFilter.shape.model),
};

export interface Days {
  from: string | null;
  to: string | null;
}

export type TaskFilters = Record<keyof typeof TASK_FILTERS, string | null>;

type Given<Values> = { [Name in keyof Values]?: NonNullable<Values[Name]> };

export function given<Values extends object>(values: Values): Given<Values> {
  return Object.fromEntries(Object.entries(values).filter(([, value]) => value !== null)) as Given<Values>;
}

function midnight(day: string, daysLater: number): string {
  // With a time and no zone, it is read in the browser's own.
  const date = new Date(`${day}T00:00`);
  date.setDate(date.getDate() + daysLater);
  return date.toISOString();
}

/** From the start of the first day to the end of the last, where the viewer is. */
export function spanOf({ from, to }: Days): { from?: string; to?: string } {
  return { from: from ? midnight(from, 0) : undefined, to: to ? midnight(to, 1) : undefined };
}

export function daysAgo(count: number): string {
  const date = new Date();
  date.setDate(date.getDate() - count);
  // Sweden writes dates as ISO 8601 does.
  return date.toLocaleDateString("sv");
}
