import type { EventData } from "@nightjar/protocol";
import { Scale } from "lucide-react";
import type { ReactNode } from "react";
import { formatCost, modelId } from "../../lib/format.ts";
import { Exact } from "../../text/exact.tsx";
import { requestedInWords } from "../log/entries.ts";
import { Note } from "./note.tsx";

const LOOKS = {
  allow: { verb: "allowed", tone: "good" },
  deny: { verb: "refused", tone: "bad" },
  ask: { verb: "asked a person about", tone: "warn" },
} as const;

export function Classified({ ruling }: { ruling: EventData<"classifier.decided"> }): ReactNode {
  const { decision, hosts, reason, model, usage } = ruling;
  const { verb, tone } = LOOKS[decision];
  return (
    <Note icon={Scale} tone={tone}>
      <span title={`${modelId(model)} · Cost: ${formatCost(usage)}`}>
        The classifier {verb} <Exact text={hosts?.map(requestedInWords).join(", ") ?? "this call"} />:{" "}
        <Exact text={reason} />
      </span>
    </Note>
  );
}
