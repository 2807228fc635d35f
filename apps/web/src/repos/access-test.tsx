import type { Repo } from "@nightjar/protocol";
import { RotateCw } from "lucide-react";
import type { ReactNode } from "react";
import { useCanWrite, useRepoAccess } from "../lib/queries.ts";
import { Button } from "../ui/button.tsx";
import { Copyable } from "../ui/copyable.tsx";
import { Notice } from "../ui/notice.tsx";

/** Tries the repo's URL and credential. `children` are further things to do about the result. */
export function AccessTest({ repo, children }: { repo: Repo; children?: ReactNode }): ReactNode {
  const canWrite = useCanWrite(repo.teamId);
  const { data: access, error, isFetching, refetch } = useRepoAccess(canWrite ? repo.id : undefined);
  if (!canWrite) return null;
  const publicKey = repo.credential?.publicKey;
  const actions = (
    <>
      <Button icon={RotateCw} busy={isFetching} onClick={() => refetch()}>
        Test again
      </Button>
      {children}
    </>
  );
  const failure = error?.message ?? (access?.ok === false ? access.message : undefined);
  return (
    <div className="space-y-3">
      {failure !== undefined ? (
        <Notice tone="bad" title="Nightjar cannot read this repo" actions={actions}>
          {failure}
        </Notice>
      ) : access?.ok ? (
        <Notice tone="good" title="Nightjar can read this repo" actions={actions}>
          {access.branches.length === 0
            ? "It has no commits yet."
            : `Its default branch is ${access.defaultBranch ?? "not set"}.`}
        </Notice>
      ) : (
        <Notice tone="neutral" title="Testing access…" />
      )}
      {publicKey && (
        <div className="card space-y-2 p-4">
          <p>
            <span className="font-medium">Deploy key.</span> Add this public key to the repo on your forge,
            with write access.
          </p>
          <Copyable what="public key" text={publicKey} />
        </div>
      )}
    </div>
  );
}
