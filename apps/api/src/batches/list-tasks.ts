import type { BatchPreview } from "@nightjar/protocol";
import { InvalidFieldError } from "@nightjar/store";
import { checkTaskCount, type RepoChoice } from "./csv-tasks.ts";
import { reposCalled } from "./repo-names.ts";

const MARKER = /^(?:(?:[-*+•◦–]|\d{1,3}[.)])(?:\s+|$))?(?:\[([ xX])\]\s+)?/;
const HEADING = /^#{1,6}\s/;

interface Item {
  line: number;
  text: string;
}

/** A line is a task, and lines that are indented further belong to the one above. */
function splitItems(list: string): Item[] {
  const items: Item[] = [];
  let itemIndent = Number.POSITIVE_INFINITY;
  for (const [index, line] of list.split(/\r\n|[\r\n]/).entries()) {
    const indent = line.search(/\S/);
    const last = items.at(-1);
    if (indent === -1) continue;
    if (last && indent > itemIndent) {
      last.text += `\n${line.slice(itemIndent).trimEnd()}`;
    } else {
      items.push({ line: index + 1, text: line.trim() });
      itemIndent = HEADING.test(line.trim()) ? Number.POSITIVE_INFINITY : indent;
    }
  }
  return items;
}

export function readList(list: string, { repos, repoId: fallback }: RepoChoice): BatchPreview {
  const preview: BatchPreview = { tasks: [], notes: [] };
  const wanted: Item[] = [];
  for (const { line, text } of splitItems(list)) {
    const [marker = "", tick = " "] = MARKER.exec(text) ?? [];
    const words = text.slice(marker.length).trim();
    if (words === "") continue;
    if (tick !== " " || HEADING.test(text)) {
      preview.notes.push(`Line ${line} is ${tick === " " ? "a heading" : "ticked off"}, and was left out.`);
      continue;
    }
    wanted.push({ line, text: words });
  }
  checkTaskCount("list", wanted.length);
  for (const { line, text: words } of wanted) {
    const [, name = "", rest = ""] = /^([^:\n]{1,100}):\s+(\S.*)$/s.exec(words) ?? [];
    const [named, twin] = name ? reposCalled(name, repos) : [];
    const repoId = named?.id ?? fallback;
    if (twin)
      throw new InvalidFieldError("list", `line ${line}: the team has several repos called "${name}"`);
    if (!repoId)
      throw new InvalidFieldError(
        "list",
        `line ${line}: it names no repo. Begin it with a repo's name and a colon`,
      );
    // It may as well be a label such as "Fix:", so it is not refused.
    if (!named && /^\S+$/.test(name)) {
      const chosen = repos.find(({ id }) => id === repoId)?.name;
      preview.notes.push(`Line ${line} goes to ${chosen}: the team has no repo called "${name}".`);
    }
    preview.tasks.push({ repoId, prompt: named ? rest : words });
  }
  return preview;
}
