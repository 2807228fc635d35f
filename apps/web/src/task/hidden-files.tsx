import type { EventData } from "@nightjar/protocol";
import { type ReactNode, useState } from "react";
import { plural } from "../lib/format.ts";
import { useIsAdmin, useRepo } from "../lib/queries.ts";
import { useAddEntry } from "../policy/add-entry.ts";
import { pathEntry } from "../policy/path-entry.ts";
import { Rule } from "../policy/why.tsx";
import { Exact } from "../text/exact.tsx";
import { Button } from "../ui/button.tsx";
import { Badge } from "../ui/notice.tsx";
import { Panel } from "./panel.tsx";

type Hidden = EventData<"files.hidden">;

const FILES_AT_FIRST = 5;

interface HiddenFileProps {
  file: Hidden["files"][number];
  repoId: string;
  exceptions?: string[];
}

function HiddenFile({ file: { path, rule }, repoId, exceptions }: HiddenFileProps): ReactNode {
  const except = useAddEntry("settings.permissions.readExceptions", repoId);
  const isAdmin = useIsAdmin();
  const entry = pathEntry(path);
  return (
    <li className="flex items-center gap-3 px-3 py-2">
      <div className="flex min-w-0 flex-1 flex-wrap items-center gap-x-2 gap-y-1">
        <code className="verbatim min-w-0">
          <Exact text={path} />
        </code>
        <Rule rule={rule} />
      </div>
      {exceptions?.includes(entry) ? (
        <Badge tone="good">Excepted</Badge>
      ) : (
        isAdmin && (
          <Button aria-label={`Except ${path}`} busy={except.isPending} onClick={() => except.mutate(entry)}>
            Except
          </Button>
        )
      )}
    </li>
  );
}

export function HiddenFiles({
  hidden: { files, count },
  repoId,
}: {
  hidden: Hidden;
  repoId: string;
}): ReactNode {
  const [showsAll, setShowsAll] = useState(false);
  const exceptions = useRepo(repoId).data?.settings.permissions?.readExceptions;
  const shown = showsAll ? files : files.slice(0, FILES_AT_FIRST);
  return (
    <Panel title="Hidden files" aside={<span className="text-muted text-xs">{plural(count, "file")}</span>}>
      <p className="text-muted text-xs">
        Read denies keep these out of the sandbox, and they stay unchanged on the branch. If an admin excepts
        one, all of this repo's tasks can read it.
      </p>
      <ul className="divide-y rounded-lg border">
        {shown.map((file) => (
          <HiddenFile key={file.path} file={file} repoId={repoId} exceptions={exceptions} />
        ))}
      </ul>
      {shown.length < files.length ? (
        <Button className="w-full" onClick={() => setShowsAll(true)}>
          Show {files.length - shown.length} more
        </Button>
      ) : (
        count > files.length && (
          <p className="text-muted text-xs">The task's log names only these {files.length}.</p>
        )
      )}
    </Panel>
  );
}
