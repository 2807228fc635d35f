import { type AuditChange, type AuditEntry, actionInWords, NOT_RECORDED } from "@nightjar/protocol";
import { clsx } from "clsx";
import { KeyRound } from "lucide-react";
import type { ReactNode } from "react";
import { Button, ButtonLink } from "../ui/button.tsx";
import { Disclosure } from "../ui/disclosure.tsx";
import { Moment } from "../ui/time.tsx";

const PAGES: Record<string, string> = { task: "/tasks", repo: "/repos", batch: "/batches" };

export function actionName(action: string): string {
  return actionInWords(action).replace(/^./, (first) => first.toUpperCase());
}

function Value({ text, look }: { text: string; look?: "old" | "new" }): ReactNode {
  return (
    <p
      className={clsx(
        "flex gap-2 rounded px-1.5 py-0.5",
        look && { old: "bg-bad-soft", new: "bg-good-soft" }[look],
        text === NOT_RECORDED && "text-muted",
      )}
    >
      {look && (
        <span
          role="img"
          aria-label={{ old: "Removed", new: "Added" }[look]}
          className="verbatim shrink-0 text-muted"
        >
          {{ old: "−", new: "+" }[look]}
        </span>
      )}
      <span className="verbatim min-w-0">{text}</span>
    </p>
  );
}

function Change({ field, from, to }: AuditChange): ReactNode {
  return (
    <div className="grid gap-x-3 sm:grid-cols-[14rem_1fr]">
      <dt className="wrap-anywhere py-0.5 text-muted text-xs leading-5 max-sm:px-1.5">{field}</dt>
      <dd className="min-w-0 space-y-0.5">
        {from !== null && <Value text={from} look="old" />}
        {to !== null && <Value text={to} look={from === null ? undefined : "new"} />}
        {from === null && to === null && <Value text="(cleared)" />}
      </dd>
    </div>
  );
}

interface EntryRowProps {
  entry: AuditEntry;
  onNarrow(filter: { targetId: string } | { tokenId: string }): void;
}

export function EntryRow({ entry, onNarrow }: EntryRowProps): ReactNode {
  const { at, actor, tokenId, action, target, changes } = entry;
  const { id: targetId, kind } = target;
  const summary = (
    <span className="grid min-w-0 flex-1 gap-x-4 gap-y-0.5 max-md:grid-cols-[auto_1fr] md:grid-cols-[10rem_11rem_1fr]">
      <span className="text-muted text-xs tabular-nums leading-5">
        <Moment time={at} />
      </span>
      <span className="flex min-w-0 items-center gap-1.5 self-start max-md:text-muted max-md:text-xs max-md:leading-5">
        <span className="truncate">{actor.name}</span>
        {tokenId && (
          <KeyRound role="img" aria-label="with a token" className="size-3.5 shrink-0 text-muted" />
        )}
      </span>
      <span className="wrap-anywhere line-clamp-2 max-md:order-first max-md:col-span-2 md:line-clamp-1">
        <span className="font-medium">{actionName(action)}</span>
        {target.name && (!targetId || targetId !== actor.id) && (
          <span className="text-muted"> · {target.name}</span>
        )}
      </span>
    </span>
  );
  const about = {
    by: [actor.name, actor.id].filter(Boolean).join("\n"),
    [kind]: [target.name, targetId].filter(Boolean).join("\n"),
    withToken: tokenId,
    at,
  };
  return (
    <li>
      <Disclosure
        summary={summary}
        summaryClassName="px-4 py-2.5 hover:bg-ink/3 focus-visible:-outline-offset-2"
      >
        <div className="space-y-3 border-t bg-page px-2.5 py-3 sm:px-4">
          <dl className="space-y-1 border-b pb-3 empty:hidden">
            {changes.map((change) => (
              <Change key={change.field} {...change} />
            ))}
          </dl>
          <dl className="space-y-1">
            {Object.entries(about).map(
              ([field, to]) => to && <Change key={field} field={actionName(field)} from={null} to={to} />,
            )}
          </dl>
          <div className="flex flex-wrap gap-2 empty:hidden">
            {targetId && PAGES[kind] && (
              <ButtonLink href={`${PAGES[kind]}/${targetId}`}>Open the {kind}</ButtonLink>
            )}
            {targetId && <Button onClick={() => onNarrow({ targetId })}>Only this {kind}</Button>}
            {tokenId && <Button onClick={() => onNarrow({ tokenId })}>Only with this token</Button>}
          </div>
        </div>
      </Disclosure>
    </li>
  );
}
