import type { ConfigItem, ConfigKind } from "@nightjar/protocol";
import type { ReactNode } from "react";
import { sumBy } from "remeda";
import { formatCount } from "../lib/format.ts";
import { Exact } from "../text/exact.tsx";
import { Disclosure } from "../ui/disclosure.tsx";
import { Badge } from "../ui/notice.tsx";
import type { ShownItem } from "./context-items.ts";

const GROUPS: Record<ConfigKind, string> = {
  instructions: "Instructions",
  rule: "Rules",
  memory: "Memory",
  skill: "Skills",
  command: "Commands",
  agent: "Subagents",
  hooks: "Hooks",
  mcp: "MCP servers",
  plugin: "Plugins",
  settings: "Settings",
  other: "Other files",
};
const OPEN_UP_TO = 6;

export function tokensOf(items: ConfigItem[]): string {
  const tokens = sumBy(items, (item) => item.tokens);
  return tokens === 0 ? "" : `${formatCount(tokens)} tokens`;
}

function Item({ item }: { item: ShownItem }): ReactNode {
  const { name, source, status, notes, hasFailed } = item;
  return (
    <li className="wrap-anywhere space-y-0.5 px-3 py-2">
      <div className="flex items-start gap-2">
        <span className="min-w-0 flex-1 font-medium text-[0.8125rem] leading-5.5">
          <Exact text={name} />
        </span>
        <span className="shrink-0 text-muted text-xs tabular-nums leading-5.5">{tokensOf([item])}</span>
        {hasFailed ? <Badge tone="bad">Failed</Badge> : status === "onDemand" && <Badge>On demand</Badge>}
      </div>
      {source !== null && source !== name && (
        <code className="block text-muted text-xs">
          <Exact text={source} />
        </code>
      )}
      {notes.map((note) => (
        <p key={note} className="whitespace-pre-line text-muted text-xs">
          {note}
        </p>
      ))}
    </li>
  );
}

function Group({ title, items, open }: { title: string; items: ShownItem[]; open: boolean }): ReactNode {
  const summary = (
    <>
      <span className="font-medium text-[0.8125rem]">{title}</span>
      <span className="flex-1 text-muted text-xs tabular-nums leading-5">{items.length}</span>
      <span className="text-muted text-xs tabular-nums leading-5">{tokensOf(items)}</span>
    </>
  );
  return (
    <Disclosure
      summary={summary}
      open={open}
      summaryClassName="bg-sunken px-3 py-2 focus-visible:-outline-offset-2"
    >
      <ul className="divide-y border-t">
        {items.map((item) => (
          <Item key={`${item.kind} ${item.name} ${item.source}`} item={item} />
        ))}
      </ul>
    </Disclosure>
  );
}

/** By kind, with what was skipped at the end. */
export function ItemList({ items, opensGroups }: { items: ShownItem[]; opensGroups?: boolean }): ReactNode {
  const groups = Map.groupBy(items, ({ kind, status }) => (status === "skipped" ? "Skipped" : GROUPS[kind]));
  return (
    <div className="divide-y overflow-hidden rounded-lg border">
      {[...Object.values(GROUPS), "Skipped"].map((title) => {
        const group = groups.get(title);
        const isShort = (group?.length ?? 0) <= OPEN_UP_TO;
        const open =
          group?.some(({ hasFailed }) => hasFailed) || ((opensGroups || title === "Skipped") && isShort);
        return group && <Group key={title} title={title} items={group} open={open} />;
      })}
    </div>
  );
}
