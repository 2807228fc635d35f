import { isDeepStrictEqual } from "node:util";
import type { TerminalInput, TerminalSize } from "@nightjar/protocol";

/** Each reload is a page. */
const MAX_PAGES = 1000;

interface Page {
  offset: number;
  size?: TerminalSize;
}

/** Passes on what pages type, in order and once. The terminal has the size of the page that last typed or changed. */
export class Keyboard {
  readonly #offer: (input: string | TerminalSize) => boolean;
  readonly #pages = new Map<string, Page>();
  #size: TerminalSize | undefined;

  constructor(offer: (input: string | TerminalSize) => boolean) {
    this.#offer = offer;
  }

  /** Gives how much of that page's text has been taken. */
  take({ pageId, offset, text, size }: TerminalInput): number {
    const page = this.#pages.get(pageId) ?? { offset: 0 };
    if (!this.#pages.has(pageId) && this.#pages.size >= MAX_PAGES) return 0;
    this.#pages.set(pageId, page);
    const unseen = offset > page.offset ? "" : text.slice(page.offset - offset);
    if (size && (unseen !== "" || !isDeepStrictEqual(size, page.size)) && this.#resize(size))
      page.size = size;
    if (unseen !== "" && this.#offer(unseen)) page.offset += unseen.length;
    return page.offset;
  }

  #resize(size: TerminalSize): boolean {
    if (!isDeepStrictEqual(size, this.#size) && !this.#offer(size)) return false;
    this.#size = size;
    return true;
  }
}
