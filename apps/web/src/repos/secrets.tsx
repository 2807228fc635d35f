import type { Secret } from "@nightjar/protocol";
import { useQuery } from "@tanstack/react-query";
import { Pencil, Plus, Trash2 } from "lucide-react";
import { type ReactNode, useState } from "react";
import { api } from "../lib/api.ts";
import { useIsAdmin } from "../lib/queries.ts";
import { Button } from "../ui/button.tsx";
import { DeleteDialog } from "../ui/dialog.tsx";
import { Badge } from "../ui/notice.tsx";
import { Section } from "../ui/section.tsx";
import { Loaded, Nothing } from "../ui/states.tsx";
import { Ago } from "../ui/time.tsx";
import { attachedHost, SECRET_KINDS, SecretDialog } from "./secret-dialog.tsx";

function SecretFacts({ secret: { name, kind, attachment, updatedAt } }: { secret: Secret }): ReactNode {
  return (
    <div className="wrap-anywhere min-w-0 flex-1 space-y-0.5">
      <p className="flex flex-wrap items-center gap-x-2">
        <code className="font-medium text-code">{name}</code>
        <Badge tone={kind === "agent" ? "warn" : "neutral"}>{SECRET_KINDS[kind].label}</Badge>
        {attachment?.readOnly && <Badge tone="neutral">Read-only</Badge>}
      </p>
      <p className="text-muted text-xs">
        {attachment && (
          <>
            Sent to <code>{attachedHost(attachment) + (attachment.path ?? "")}</code> as{" "}
            <code>
              {attachment.header}: {attachment.scheme} {attachment.username && `${attachment.username}:`}•••
            </code>
            {" · "}
          </>
        )}
        Saved <Ago time={updatedAt} />
      </p>
    </div>
  );
}

export function Secrets({ repoId }: { repoId: string }): ReactNode {
  const isAdmin = useIsAdmin();
  const query = useQuery({
    queryKey: ["secrets", repoId],
    queryFn: async () => (await api.listSecrets(repoId)).items,
  });
  const [editing, setEditing] = useState<{ replacing?: Secret }>();
  const [deleting, setDeleting] = useState<string>();
  const row = (secret: Secret): ReactNode => (
    <li key={secret.name} className="flex items-center gap-1 py-2 pr-1.5 pl-3">
      <SecretFacts secret={secret} />
      {isAdmin && (
        <>
          <Button
            variant="quiet"
            icon={Pencil}
            aria-label={`Replace ${secret.name}`}
            onClick={() => setEditing({ replacing: secret })}
          />
          <Button
            variant="quiet"
            icon={Trash2}
            aria-label={`Delete ${secret.name}`}
            onClick={() => setDeleting(secret.name)}
          />
        </>
      )}
    </li>
  );
  const add = isAdmin && (
    <Button icon={Plus} onClick={() => setEditing({})}>
      Add secret
    </Button>
  );
  return (
    <Section
      title="Secrets"
      lead="Tokens that this repo's tasks need. A change that holds one is not pushed."
      action={add}
    >
      <Loaded query={query}>
        {(secrets) =>
          secrets.length === 0 ? (
            <Nothing>No secrets yet.</Nothing>
          ) : (
            <ul className="divide-y rounded-lg border">{secrets.map(row)}</ul>
          )
        }
      </Loaded>
      {editing && (
        <SecretDialog
          repoId={repoId}
          secrets={query.data ?? []}
          {...editing}
          onClose={() => setEditing(undefined)}
        />
      )}
      {deleting && (
        <DeleteDialog
          title={`Delete ${deleting}?`}
          lead="Tasks go on without it. Its value cannot be brought back."
          onDelete={() => api.deleteSecret(repoId, deleting).then(() => query.refetch())}
          onClose={() => setDeleting(undefined)}
        />
      )}
    </Section>
  );
}
