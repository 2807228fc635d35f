import type { Todo } from "@nightjar/protocol";
import { clsx } from "clsx";
import { Circle, CircleCheck, CircleDot } from "lucide-react";
import type { ReactNode } from "react";
import { todoProgress } from "../lib/format.ts";
import { Panel } from "./panel.tsx";

const LOOKS = {
  pending: { icon: Circle, label: "To do", className: "text-muted" },
  in_progress: { icon: CircleDot, label: "In progress", className: "text-accent" },
  completed: { icon: CircleCheck, label: "Done", className: "text-good" },
};

export function TodoList({ todos }: { todos: Todo[] }): ReactNode {
  if (todos.length === 0) return null;
  return (
    <Panel
      title="To-do list"
      aside={<span className="text-muted text-xs tabular-nums">{todoProgress(todos)}</span>}
    >
      <ul className="space-y-1.5 text-[0.8125rem]">
        {todos.map(({ content, status }, index) => {
          const { icon: Icon, label, className } = LOOKS[status];
          return (
            // biome-ignore lint/suspicious/noArrayIndexKey: the list is replaced whole, and its items have no ids
            <li key={index} className="flex gap-2">
              <Icon role="img" aria-label={label} className={clsx("mt-0.5 size-4 shrink-0", className)} />
              <span className={clsx("wrap-anywhere min-w-0", status === "completed" && "text-muted")}>
                {content}
              </span>
            </li>
          );
        })}
      </ul>
    </Panel>
  );
}
