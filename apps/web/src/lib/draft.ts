import { newIdempotencyKey } from "@nightjar/sdk";
import { useMemo, useState } from "react";
import { z } from "zod";

/** The key lasts as long as the text, so sending it again after a lost answer or a reload doubles nothing. */
const Saved = z.object({ text: z.string(), idempotencyKey: z.string() });
type Saved = z.infer<typeof Saved>;

export interface Draft extends Saved {
  setText(text: string): void;
}

function fresh(text: string): Saved {
  return { text, idempotencyKey: newIdempotencyKey() };
}

function load(storageKey: string): Saved {
  try {
    return Saved.parse(JSON.parse(localStorage.getItem(storageKey) ?? ""));
  } catch {
    return fresh("");
  }
}

function store(storageKey: string, draft: Saved): void {
  try {
    if (draft.text === "") localStorage.removeItem(storageKey);
    else localStorage.setItem(storageKey, JSON.stringify(draft));
  } catch {
    // Storage is full or switched off. The text is still in its box.
  }
}

/** Unsent text that survives a reload. A choice, such as a mode, comes back only with the text that it is `for`. */
export function useDraft(name: string, choice?: { for: Draft }): Draft {
  const storageKey = `nightjar.draft.${name}`;
  const [draft, setDraft] = useState(() => {
    if (choice?.for.text === "") store(storageKey, fresh(""));
    return load(storageKey);
  });
  return useMemo(() => {
    function setText(text: string): void {
      const next = fresh(text);
      setDraft(next);
      store(storageKey, next);
    }
    return { ...draft, setText };
  }, [draft, storageKey]);
}
