import type { Page } from "@nightjar/protocol";

/** Reads a list to its end: `allItems((after) => client.listRepos({ after }))`. */
export async function allItems<Item>(readPage: (after?: string) => Promise<Page<Item>>): Promise<Item[]> {
  let page = await readPage();
  const items = [...page.items];
  while (page.next !== null) {
    page = await readPage(page.next);
    items.push(...page.items);
  }
  return items;
}
