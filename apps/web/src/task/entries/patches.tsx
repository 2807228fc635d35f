import type { EventData } from "@nightjar/protocol";
import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { api } from "../../lib/api.ts";
import { Diff, LineCounts } from "../../text/diff.tsx";
import { Exact } from "../../text/exact.tsx";
import { Loaded } from "../../ui/states.tsx";
import { useFeed } from "../feed-context.ts";

type Checkpoint = EventData<"checkpoint.saved" | "worktree.saved">;

function StoredPatch({ blobId }: { blobId: string }): ReactNode {
  const { taskId } = useFeed();
  const patch = useQuery({
    queryKey: ["patch", taskId, blobId],
    queryFn: async () => (await api.getBlob(taskId, blobId)).text(),
    staleTime: "static",
  });
  return <Loaded query={patch}>{(diff) => <Diff diff={diff} />}</Loaded>;
}

function FileList({ files }: Pick<Checkpoint, "files">): ReactNode {
  return (
    <div className="card space-y-1 p-3">
      <p className="text-muted">No patch was kept for these files.</p>
      {files.map((file) => (
        <p key={file.path} className="verbatim">
          <Exact text={file.oldPath ? `${file.oldPath} → ${file.path}` : file.path} />{" "}
          <LineCounts files={[file]} />
        </p>
      ))}
    </div>
  );
}

/** What each checkpoint changed, in order. */
export function Patches({ checkpoints }: { checkpoints: Checkpoint[] }): ReactNode {
  return (
    <div className="space-y-3 text-ink">
      {checkpoints.map(({ callId, tree, patchBlobId, files }) =>
        patchBlobId ? (
          <StoredPatch key={callId ?? tree} blobId={patchBlobId} />
        ) : (
          <FileList key={callId ?? tree} files={files} />
        ),
      )}
    </div>
  );
}
