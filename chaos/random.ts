import { hash } from "node:crypto";

/** The same name gives the same draws. */
export class Random {
  readonly #name: string;
  #draws = 0;

  constructor(name: string) {
    this.#name = name;
  }

  /** From 0 to `count` - 1. */
  below(count: number): number {
    return hash("sha256", `${this.#name} ${this.#draws++}`, "buffer").readUInt32BE() % count;
  }

  pick<Item>(items: readonly Item[]): Item {
    return items[this.below(items.length)] as Item;
  }

  shuffled<Item>(items: readonly Item[]): Item[] {
    const left = [...items];
    return items.flatMap(() => left.splice(this.below(left.length), 1));
  }
}
