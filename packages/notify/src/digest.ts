const LISTED_IN_MAIL = 50;
const LISTED_IN_BROWSER = 4;
/** The most urgent first. */
const KIND_ORDER = ["approval", "report", "budget", "rehearsal", "ending"];

export interface Item {
  kind: string;
  title: string;
  text: string;
  path: string;
}

function byUrgency(items: Item[]): Item[] {
  return items.toSorted((a, b) => KIND_ORDER.indexOf(a.kind) - KIND_ORDER.indexOf(b.kind));
}

function andMore(items: Item[], listed: number): string[] {
  return items.length > listed ? [`And ${items.length - listed} more.`] : [];
}

/** What a browser shows for one item or several. It leads where the most urgent does. */
export function digestOf(items: Item[]): Omit<Item, "kind"> {
  const [first, ...rest] = byUrgency(items) as [Item, ...Item[]];
  if (rest.length === 0) return first;
  const titles = rest.slice(0, LISTED_IN_BROWSER).map(({ title }) => title);
  return {
    title: `${first.title}, and ${rest.length} more`,
    text: [...titles, ...andMore(rest, LISTED_IN_BROWSER)].join("\n"),
    path: first.path,
  };
}

/** Plain text, so that nothing that a model or a person wrote can become markup. */
export function letterOf(items: Item[], origin: string): { subject: string; text: string } {
  const paragraphs = byUrgency(items)
    .slice(0, LISTED_IN_MAIL)
    .map(({ title, text, path }) => [title, text, new URL(path, origin).href].filter(Boolean).join("\n"));
  const footer = `-- \nChoose what Nightjar sends you: ${new URL("/notifications", origin).href}`;
  return {
    subject: digestOf(items).title,
    text: [...paragraphs, ...andMore(items, LISTED_IN_MAIL), footer].join("\n\n"),
  };
}
