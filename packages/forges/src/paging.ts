import { ForgeError } from "./contract.ts";

const MAX_PAGES = 100;

export interface Page<T> {
  items: T[];
  hasMore: boolean;
}

/** With `isWanted`, the list must be sorted so that all that is wanted comes first. */
export async function allPages<T>(
  read: (page: number) => Promise<Page<T>>,
  isWanted: (item: T) => boolean = () => true,
): Promise<T[]> {
  const all: T[] = [];
  for (let page = 1; page <= MAX_PAGES; page++) {
    const { items, hasMore } = await read(page);
    const wanted = items.filter(isWanted);
    all.push(...wanted);
    if (!hasMore || wanted.length < items.length) return all;
  }
  throw new ForgeError("invalid", `A list on the forge is longer than ${MAX_PAGES} pages.`);
}
