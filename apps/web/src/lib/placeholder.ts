/**
 * One page is exported for all ids. The API serves it for each, and it reads its id with `usePathId`.
 * Next ignores this in a file whose default export is a client component, so those pages wrap theirs.
 */
export function placeholderParams(): { id: string }[] {
  return [{ id: "_" }];
}
