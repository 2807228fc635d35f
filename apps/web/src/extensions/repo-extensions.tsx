import type { McpCredential, Repo } from "@nightjar/protocol";
import { useQuery } from "@tanstack/react-query";
import { Pencil, Plus, Trash2 } from "lucide-react";
import { type ReactNode, useState } from "react";
import { api } from "../lib/api.ts";
import { useIsAdmin } from "../lib/queries.ts";
import { Button } from "../ui/button.tsx";
import { DeleteDialog } from "../ui/dialog.tsx";
import { Section } from "../ui/section.tsx";
import { Loaded, Nothing } from "../ui/states.tsx";
import { Ago } from "../ui/time.tsx";
import { CredentialDialog } from "./credential-dialog.tsx";

interface RowProps {
  credential: McpCredential;
  onReplace(): void;
  onDelete(): void;
}

function CredentialRow({
  credential: { origin, header, scheme, updatedAt },
  onReplace,
  onDelete,
}: RowProps): ReactNode {
  const which = `${header} for ${origin}`;
  return (
    <li className="flex items-center gap-1 py-2 pr-1.5 pl-3">
      <div className="wrap-anywhere min-w-0 flex-1 space-y-0.5">
        <code className="font-medium text-code">{origin}</code>
        <p className="text-muted text-xs">
          Sent as <code>{`${header}: ${scheme} •••`}</code> · Saved <Ago time={updatedAt} />
        </p>
      </div>
      {useIsAdmin() && (
        <>
          <Button variant="quiet" icon={Pencil} aria-label={`Replace ${which}`} onClick={onReplace} />
          <Button variant="quiet" icon={Trash2} aria-label={`Delete ${which}`} onClick={onDelete} />
        </>
      )}
    </li>
  );
}

export function RepoExtensions({ repo }: { repo: Repo }): ReactNode {
  const query = useQuery({
    queryKey: ["mcp-credentials", repo.id],
    queryFn: async () => (await api.extensions.listMcpCredentials(repo.id)).items,
  });
  const [editing, setEditing] = useState<{ replacing?: McpCredential }>();
  const [deleting, setDeleting] = useState<McpCredential>();
  const add = useIsAdmin() && (
    <Button icon={Plus} onClick={() => setEditing({})}>
      Add credential
    </Button>
  );
  const row = (credential: McpCredential): ReactNode => (
    <CredentialRow
      key={credential.id}
      credential={credential}
      onReplace={() => setEditing({ replacing: credential })}
      onDelete={() => setDeleting(credential)}
    />
  );
  return (
    <Section
      title="MCP credentials"
      lead="For this repo's HTTP and SSE servers. Their hosts still have to be allowed."
      action={add}
    >
      <Loaded query={query}>
        {(all) =>
          all.length > 0 ? (
            <ul className="divide-y rounded-lg border">{all.map(row)}</ul>
          ) : (
            <Nothing>No credentials yet.</Nothing>
          )
        }
      </Loaded>
      {editing && (
        <CredentialDialog
          repoId={repo.id}
          {...editing}
          onSaved={query.refetch}
          onClose={() => setEditing(undefined)}
        />
      )}
      {deleting && (
        <DeleteDialog
          title={`Delete the credential for ${deleting.origin}?`}
          lead="Later calls go out without it. Its value cannot be brought back."
          onDelete={() =>
            api.extensions.deleteMcpCredential(repo.id, deleting.id).then(() => query.refetch())
          }
          onClose={() => setDeleting(undefined)}
        />
      )}
    </Section>
  );
}
