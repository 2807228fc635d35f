import type { Hold, Proof, PullRequest } from "@nightjar/protocol";
import { GitCommitHorizontal } from "lucide-react";
import type { ReactNode } from "react";
import { plural, shortCommit } from "../lib/format.ts";
import { LineCounts } from "../text/diff.tsx";
import { pullRequestLook } from "./badges.tsx";
import { reachOf } from "./summary.ts";

const HOLD_WORDS: Record<Hold, string> = {
  attempt: "held, not pushed",
  denied: "held, since its push was not approved",
};

export function PullRequestLink({ pullRequest }: { pullRequest: PullRequest }): ReactNode {
  const { icon: Icon, word } = pullRequestLook(pullRequest);
  return (
    <a
      href={pullRequest.url}
      target="_blank"
      rel="noreferrer"
      className="link inline-flex items-center gap-1"
    >
      <Icon className="size-3.5" />
      Pull request #{pullRequest.number}, {word}
    </a>
  );
}

export function ChangeSize({ files }: Pick<Proof, "files">): ReactNode {
  return (
    <span>
      {plural(files.length, "file")} <LineCounts files={files} />
    </span>
  );
}

interface WhereaboutsProps {
  proof: Proof;
  commit: string;
  held: Hold | null;
  isBrief: boolean;
}

/** Which commit was proved, where it is now, and how far the evidence goes. */
export function Whereabouts({ proof, commit, held, isBrief }: WhereaboutsProps): ReactNode {
  return (
    <div className="flex flex-wrap items-center gap-x-4 gap-y-0.5 text-muted text-xs leading-5">
      <span className="inline-flex items-center gap-1">
        <GitCommitHorizontal className="size-3.5" />
        <code title={commit} className="text-ink">
          {shortCommit(commit)}
        </code>{" "}
        {proof.pushed ? "pushed" : held ? HOLD_WORDS[held] : "not pushed"}
      </span>
      {proof.pullRequest && <PullRequestLink pullRequest={proof.pullRequest} />}
      {!isBrief && <ChangeSize files={proof.files} />}
      {!isBrief && reachOf(proof).map((words) => <span key={words}>{words}</span>)}
    </div>
  );
}
