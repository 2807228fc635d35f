"use client";

import { type AdminHook, matcherWarnings } from "@nightjar/protocol";
import { useQuery } from "@tanstack/react-query";
import { Pencil, Plus, Trash2, Webhook } from "lucide-react";
import { type ReactNode, useState } from "react";
import { api } from "../lib/api.ts";
import { useIsAdmin, useRepos } from "../lib/queries.ts";
import { Button } from "../ui/button.tsx";
import { DeleteDialog } from "../ui/dialog.tsx";
import { Badge } from "../ui/notice.tsx";
import { Page } from "../ui/page.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { HookDialog } from "./hook-dialog.tsx";
import { EVENTS, KINDS } from "./hook-words.ts";

function HookFacts({ hook }: { hook: AdminHook }): ReactNode {
  const { name, event, matcher, kind, target, failureBlocks, enabled, repoId } = hook;
  const repo = useRepos().data?.find(({ id }) => id === repoId);
  return (
    <div className="wrap-anywhere min-w-0 flex-1 space-y-1">
      <p className="flex flex-wrap items-center gap-x-2 gap-y-1">
        <span className="font-medium">{name}</span>
        <Badge>{KINDS[kind].label}</Badge>
        {failureBlocks && <Badge tone="accent">A failure blocks</Badge>}
        {!enabled && <Badge tone="warn">Off</Badge>}
      </p>
      <p className="text-muted text-xs">
        {event}
        {matcher && EVENTS[event].matches && (
          <>
            {" on "}
            <code>{matcher}</code>
          </>
        )}
        {" · "}
        {repoId === null ? "Every repo" : (repo?.name ?? "One repo")}
      </p>
      {matcherWarnings(event, matcher).map((warning) => (
        <p key={warning} className="text-warn text-xs">
          {warning}
        </p>
      ))}
      <p className={kind === "prompt" ? "line-clamp-2 text-xs" : "line-clamp-2 font-mono text-code"}>
        {target}
      </p>
    </div>
  );
}

export function HooksPage(): ReactNode {
  const query = useQuery({
    queryKey: ["hooks"],
    queryFn: async () => (await api.extensions.listHooks()).items,
  });
  const [editing, setEditing] = useState<{ hook?: AdminHook }>();
  const [deleting, setDeleting] = useState<AdminHook>();
  const add = useIsAdmin() && (
    <Button variant="primary" icon={Plus} onClick={() => setEditing({})}>
      Add hook
    </Button>
  );
  const row = (hook: AdminHook): ReactNode => (
    <li key={hook.id} className="flex items-start gap-1 py-3 pr-2 pl-4">
      <HookFacts hook={hook} />
      <Button
        variant="quiet"
        icon={Pencil}
        aria-label={`Edit ${hook.name}`}
        onClick={() => setEditing({ hook })}
      />
      <Button
        variant="quiet"
        icon={Trash2}
        aria-label={`Delete ${hook.name}`}
        onClick={() => setDeleting(hook)}
      />
    </li>
  );
  return (
    <Page
      narrow
      title="Hooks"
      lead="These run in tasks after the repo's own hooks, and no repo can switch them off."
      actions={add}
    >
      <Loaded query={query}>
        {(hooks) =>
          hooks.length === 0 ? (
            <Empty icon={Webhook} title="No hooks yet">
              A hook can check each call against your own policy, send it to an audit service, or keep an
              agent at work until it is done.
            </Empty>
          ) : (
            <ul className="card divide-y">{hooks.map(row)}</ul>
          )
        }
      </Loaded>
      {editing && <HookDialog {...editing} onClose={() => setEditing(undefined)} />}
      {deleting && (
        <DeleteDialog
          title={`Delete ${deleting.name}?`}
          lead="Tasks go on without it, running ones too."
          onDelete={() => api.extensions.deleteHook(deleting.id).then(() => query.refetch())}
          onClose={() => setDeleting(undefined)}
        />
      )}
    </Page>
  );
}
