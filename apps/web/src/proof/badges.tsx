import {
  branchVerdict,
  type ProvedCheck,
  type PullRequest,
  type Task,
  VERDICT_WORDS,
  type Verdict,
} from "@nightjar/protocol";
import { clsx } from "clsx";
import {
  CircleCheck,
  CircleEqual,
  CircleHelp,
  CircleMinus,
  CirclePause,
  CircleX,
  GitMerge,
  GitPullRequest,
  GitPullRequestClosed,
  GitPullRequestDraft,
  History,
  type LucideIcon,
  Repeat,
  ShieldAlert,
  ShieldCheck,
  ShieldHalf,
  ShieldMinus,
  ShieldQuestion,
  ShieldX,
  TimerOff,
  TriangleAlert,
} from "lucide-react";
import type { ReactNode } from "react";
import { Badge, TONE_TEXT, type Tone } from "../ui/notice.tsx";

export interface Look {
  tone: Tone;
  icon: LucideIcon;
}

export const VERDICT_LOOKS: Record<Verdict, Look> = {
  verified: { tone: "good", icon: ShieldCheck },
  // Not green: the test that still fails may be the one that the task was about.
  noNewFailures: { tone: "accent", icon: ShieldHalf },
  review: { tone: "warn", icon: ShieldAlert },
  failing: { tone: "bad", icon: ShieldX },
  unchecked: { tone: "neutral", icon: ShieldQuestion },
  noChange: { tone: "neutral", icon: ShieldMinus },
};

export const RESULT_LOOKS: Record<ProvedCheck["result"], Look> = {
  passed: { tone: "good", icon: CircleCheck },
  flaky: { tone: "warn", icon: Repeat },
  inherited: { tone: "accent", icon: CircleEqual },
  review: { tone: "warn", icon: TriangleAlert },
  failed: { tone: "bad", icon: CircleX },
  timedOut: { tone: "bad", icon: TimerOff },
  couldNotRun: { tone: "warn", icon: CircleHelp },
  notRun: { tone: "neutral", icon: CircleMinus },
};

/** It lines up with a line of text that is 20 pixels high. */
export function LookIcon({ tone, icon: Icon }: Look): ReactNode {
  return <Icon className={clsx("mt-0.5 size-4 shrink-0", TONE_TEXT[tone])} />;
}

export function IconBadge({ tone, icon: Icon, children }: Look & { children: ReactNode }): ReactNode {
  return (
    <Badge tone={tone}>
      <Icon className="size-3" />
      {children}
    </Badge>
  );
}

/** A stale verdict loses its colour, since it is not about what the branch now holds. */
export function VerdictBadge({ verdict, isStale }: { verdict: Verdict; isStale?: boolean }): ReactNode {
  return (
    <IconBadge {...(isStale ? { tone: "neutral", icon: History } : VERDICT_LOOKS[verdict])}>
      {VERDICT_WORDS[verdict]}
      {isStale && ", stale"}
    </IconBadge>
  );
}

export function pullRequestLook({ state, draft }: PullRequest): Look & { word: string } {
  if (state === "merged") return { word: "merged", tone: "accent", icon: GitMerge };
  if (state === "closed") return { word: "closed", tone: "neutral", icon: GitPullRequestClosed };
  return draft
    ? { word: "draft", tone: "neutral", icon: GitPullRequestDraft }
    : { word: "open", tone: "neutral", icon: GitPullRequest };
}

/** What came of a task, for a list. */
export function ResultBadges({ task }: { task: Task }): ReactNode {
  const { movedTo, held, pullRequest } = task;
  const shown = branchVerdict(task);
  return (
    <>
      {pullRequest && (
        <IconBadge {...pullRequestLook(pullRequest)}>
          <span className="sr-only">Pull request </span>#{pullRequest.number}{" "}
          {pullRequestLook(pullRequest).word}
        </IconBadge>
      )}
      {held && (
        <IconBadge tone="neutral" icon={CirclePause}>
          Held
        </IconBadge>
      )}
      {shown && <VerdictBadge verdict={shown} isStale={movedTo !== null && !held} />}
    </>
  );
}
