import type { DecisionResult } from "@nightjar/protocol";
import { countBy } from "remeda";
import { plural } from "../lib/format.ts";

export interface Outcome {
  title: string;
  /** What became of those that the decision did not reach. */
  exceptions: string[];
}

export function outcomeOf(results: DecisionResult[]): Outcome {
  const missed = results.filter(({ outcome }) => outcome !== "decided");
  const all = plural(results.length, "request");
  const counts = countBy(
    missed,
    ({ outcome, message }) => `${outcome === "refused" ? "still waiting" : "settled meanwhile"}: ${message}`,
  );
  return {
    title:
      missed.length === 0
        ? `Decided ${all}`
        : `Your decision applied to ${results.length - missed.length} of ${all}`,
    exceptions: Object.entries(counts).map(([what, count]) => `${count} ${what}`),
  };
}
