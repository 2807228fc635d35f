import type { SlashCommand } from "@nightjar/protocol";
import { clsx } from "clsx";
import { type KeyboardEvent, type ReactNode, useEffect, useId, useRef, useState } from "react";
import { useFoundConfig } from "./found-config.ts";

const MAX_SHOWN = 8;

function matching(commands: SlashCommand[], typed: string): SlashCommand[] {
  const at = ({ name }: SlashCommand): number => name.toLowerCase().indexOf(typed.toLowerCase());
  return commands
    .filter((command) => at(command) >= 0)
    .sort((a, b) => Math.sign(at(a)) - Math.sign(at(b)) || a.name.localeCompare(b.name));
}

interface CompletionProps {
  repoId: string | undefined;
  text: string;
  onChange(text: string): void;
  /** For a box at the foot of the page. */
  above?: boolean;
  /** Holds the textarea. */
  children: ReactNode;
}

/** Offers the repo's commands and skills while a message is a slash and the start of a name. */
export function CommandCompletion({ repoId, text, onChange, above, children }: CompletionProps): ReactNode {
  const id = useId();
  const box = useRef<HTMLDivElement>(null);
  const [hasFocus, setHasFocus] = useState(false);
  const [choice, setChoice] = useState({ text, index: 0, isDismissed: false });
  const { index, isDismissed } = choice.text === text ? choice : { index: 0, isDismissed: false };
  const typed = /^\/([^\s/]*)$/.exec(text)?.[1];
  const isOpen = typed !== undefined && hasFocus && !isDismissed;
  const { data, error } = useFoundConfig(text.startsWith("/") ? repoId : undefined);
  const found = isOpen ? matching(data?.commands ?? [], typed) : [];
  const shown = found.slice(0, MAX_SHOWN);
  const active = shown[index];
  const activeId = active && `${id}-${index}`;
  const chosen = data?.commands.find(({ name }) => text.startsWith(`/${name} `));

  useEffect(() => {
    const field = box.current?.querySelector("textarea");
    if (!field || !activeId) return;
    const relations = { "aria-controls": id, "aria-activedescendant": activeId, "aria-autocomplete": "list" };
    for (const [name, value] of Object.entries(relations)) field.setAttribute(name, value);
    return () => {
      for (const name of Object.keys(relations)) field.removeAttribute(name);
    };
  }, [id, activeId]);

  function onKeyDown(event: KeyboardEvent): void {
    if (!isOpen || event.ctrlKey || event.metaKey || event.shiftKey || event.nativeEvent.isComposing) return;
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (event.key === "Escape") setChoice({ text, index, isDismissed: true });
    else if (active && step)
      setChoice({ text, index: (index + step + shown.length) % shown.length, isDismissed });
    else if (active && (event.key === "Enter" || event.key === "Tab")) onChange(`/${active.name} `);
    else return;
    event.preventDefault();
    event.stopPropagation();
  }

  function status(): string | false {
    if (!isOpen) return false;
    if (!data)
      return error ? `The commands could not be read. ${error.message}` : "Reading the repo's commands…";
    if (found.length === 0)
      return data.commands.length === 0 ? "This repo has no commands." : "No command matches.";
    return found.length > shown.length && `${found.length - shown.length} more. Type to narrow the list.`;
  }

  const note = status();
  return (
    <div
      ref={box}
      className="relative"
      onKeyDownCapture={onKeyDown}
      onFocusCapture={({ target }) => setHasFocus(target.matches("textarea"))}
      onInputCapture={() => setHasFocus(true)}
      onBlurCapture={() => setHasFocus(false)}
    >
      {children}
      {chosen?.argumentHint && (
        <p role="status" className="wrap-anywhere mt-1.5 font-mono text-muted text-xs">
          /{chosen.name} {chosen.argumentHint}
        </p>
      )}
      {(active || note) && (
        <div
          className={clsx(
            "card absolute inset-x-0 z-20 p-1 shadow-lg",
            above ? "bottom-full mb-1" : "top-full mt-1",
          )}
        >
          {active && (
            <div id={id} role="listbox" aria-label="Commands">
              {shown.map(({ name, argumentHint, description }, at) => (
                <div
                  key={name}
                  id={`${id}-${at}`}
                  role="option"
                  tabIndex={-1}
                  aria-selected={at === index}
                  className="cursor-pointer rounded-md px-2 py-1.5 hover:bg-sunken aria-selected:bg-accent-soft"
                  // Not a click, by which time the box would have lost the focus.
                  onMouseDown={(event) => {
                    event.preventDefault();
                    onChange(`/${name} `);
                  }}
                >
                  <code className="block truncate text-code">
                    <span className="font-medium">/{name}</span>{" "}
                    <span className="text-muted">{argumentHint}</span>
                  </code>
                  <span className="block truncate text-muted text-xs">{description}</span>
                </div>
              ))}
            </div>
          )}
          {note && (
            <p role="status" className="wrap-anywhere px-2 py-1.5 text-muted text-xs">
              {note}
            </p>
          )}
        </div>
      )}
    </div>
  );
}
