import type { LayerName, RuleSource } from "@nightjar/protocol";
import type { ReactNode } from "react";
import { Exact } from "../text/exact.tsx";

const LAYERS: Record<LayerName, string> = {
  server: "Server rule",
  repo: "Repo rule",
  task: "Task rule",
  files: "Rule in the repo's files",
};

export function Rule({ rule: { text, layer } }: { rule: RuleSource }): ReactNode {
  return (
    <p className="wrap-anywhere w-fit rounded-md border bg-surface px-1.5 py-0.5 text-muted text-xs">
      {LAYERS[layer] ?? layer}{" "}
      <code className="text-ink">
        <Exact text={text} />
      </code>
    </p>
  );
}

interface WhyProps {
  reason: string;
  rule?: RuleSource | null;
  /** What was judged. The policy quotes in backticks: when this holds some, none may be taken for a quote. */
  input?: string;
}

/** The reason for a decision, and the rule that made it. */
export function Why({ reason, rule, input = "`" }: WhyProps): ReactNode {
  const parts = input.includes("`") || rule?.text.includes("`") ? [reason] : reason.split("`");
  return (
    <div className="wrap-anywhere min-w-0 space-y-1.5">
      <p className="text-muted text-xs">
        {parts.map((part, index) => (
          // biome-ignore lint/suspicious/noArrayIndexKey: the parts of one string have no other identity
          <span key={index} className={index % 2 === 1 ? "font-mono text-ink" : undefined}>
            <Exact text={part} />
          </span>
        ))}
      </p>
      {rule && <Rule rule={rule} />}
    </div>
  );
}
