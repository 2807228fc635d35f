import { v7 as newId } from "uuid";

export const DAY_MS = 86_400_000;
export const PASSWORD = "the benchmark's password";
export const MODELS = ["anthropic/large", "anthropic/small", "openai/general", "openai-compatible/local"];

const TEAMS = ["Payments", "Storefront", "Platform", "Search", "Mobile", "Data", "Support", "Security"];
const PARTS = ["api", "web", "worker", "docs", "infra", "sdk", "admin"];
const PEOPLE_PER_TEAM = 10;

/** The same draws in every run. */
export class Dice {
  #state = 1;

  /** From 0 up to 1. */
  next(): number {
    this.#state = (this.#state * 48_271) % 2_147_483_647;
    return this.#state / 2_147_483_647;
  }

  below(count: number): number {
    return Math.floor(this.next() * count);
  }

  /** Early items come up more often, as some teams, people and words do. */
  skewed<Item>(items: readonly Item[]): Item {
    return items[Math.floor(this.next() ** 2 * items.length)] as Item;
  }

  weighted<Key extends string>(weights: Record<Key, number>): Key {
    const entries = Object.entries<number>(weights);
    let left = this.next() * entries.reduce((sum, [, weight]) => sum + weight, 0);
    for (const [key, weight] of entries) {
      left -= weight;
      if (left < 0) return key as Key;
    }
    throw new Error("No key has a weight.");
  }
}

export interface Named {
  id: string;
  name: string;
}

export interface Team extends Named {
  repos: Named[];
  people: Named[];
}

export function idAt(atMs: number): string {
  return newId({ msecs: atMs });
}

export function emailOf({ name }: Pick<Named, "name">): string {
  return `${name.toLowerCase().replaceAll(" ", "-")}@example.test`;
}

export const ADMIN = { name: "Admin" };
/** The busiest person of the busiest team. */
export const MEMBER = { name: `${TEAMS[0]} member 1` };

export function makeTeams(foundedMs: number): Team[] {
  return TEAMS.map((team, index) => ({
    id: idAt(foundedMs + index),
    name: team,
    repos: PARTS.map((part) => ({ id: idAt(foundedMs), name: `${team.toLowerCase()}-${part}` })),
    people: Array.from({ length: PEOPLE_PER_TEAM }, (_, place) => ({
      id: idAt(foundedMs),
      name: `${team} member ${place + 1}`,
    })),
  }));
}
