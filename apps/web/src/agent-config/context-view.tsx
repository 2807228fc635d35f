import type { ReactNode } from "react";
import { useFeedPart } from "../task/feed-context.ts";
import { Panel } from "../task/panel.tsx";
import { Nothing } from "../ui/states.tsx";
import { contextItems } from "./context-items.ts";
import { ItemList, tokensOf } from "./item-list.tsx";

export function ContextView(): ReactNode {
  const events = useFeedPart((feed) => feed.events);
  // The list grows in place, so only its length says when to draw again.
  const count = useFeedPart((feed) => feed.events.length);
  const items = contextItems(events.slice(0, count));
  return (
    <Panel title="Context" aside={<span className="text-muted text-xs tabular-nums">{tokensOf(items)}</span>}>
      {items.length === 0 ? (
        <Nothing>
          Nothing has been loaded. Instructions, memory, skills, subagents, hooks and MCP servers are listed
          here, with any that were skipped.
        </Nothing>
      ) : (
        <>
          <p className="text-muted text-xs">
            What the agent was given, with an estimate of its tokens. What is on demand costs only its
            description until it is used.
          </p>
          <ItemList items={items} opensGroups />
        </>
      )}
    </Panel>
  );
}
