import { ShieldEllipsis, Undo2 } from "lucide-react";
import { type ReactNode, useState } from "react";
import { shortCommit } from "../../lib/format.ts";
import { IconBadge, VerdictBadge } from "../../proof/badges.tsx";
import { Badge } from "../../ui/notice.tsx";
import { Sentence } from "../../ui/sentences.tsx";
import type { Entry, EntryOf } from "../log/entries.ts";
import { RunCard } from "./run-card.tsx";

const LATEST_PARTS = 4;

function Ending({ result }: Pick<EntryOf<"proof">, "result">): ReactNode {
  if (!result) return <Badge>Stopped</Badge>;
  if (!result.handedBack) return <VerdictBadge verdict={result.verdict} />;
  return (
    <IconBadge tone="warn" icon={Undo2}>
      Sent back
    </IconBadge>
  );
}

interface ProvingProps {
  entry: EntryOf<"proof">;
  children(part: Entry): ReactNode;
}

/** One line for all that a proof ran, which is open only while it runs. */
export function Proving({ entry: { commit, running, result, parts }, children }: ProvingProps): ReactNode {
  const [showsAll, setShowsAll] = useState(false);
  const earlier = running && !showsAll ? Math.max(0, parts.length - LATEST_PARTS) : 0;
  return (
    <RunCard
      icon={ShieldEllipsis}
      name={running ? "Proving" : "Proof"}
      subject={shortCommit(commit)}
      running={running}
      ending={<Ending result={result} />}
      open={running}
    >
      <div className="space-y-2 p-3">
        <p className="wrap-anywhere text-[0.8125rem] text-muted">
          {result ? (
            <Sentence text={result.headline} />
          ) : (
            "The service runs the checks itself, in a fresh sandbox."
          )}
        </p>
        {earlier > 0 && (
          <button type="button" className="link py-1 text-xs" onClick={() => setShowsAll(true)}>
            Show {earlier} earlier
          </button>
        )}
        {parts.slice(earlier).map(children)}
      </div>
    </RunCard>
  );
}
