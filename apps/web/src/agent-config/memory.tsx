import { MEMORY_LIMITS, type Memory, type Repo } from "@nightjar/protocol";
import { useQuery, useQueryClient } from "@tanstack/react-query";
import { Pencil } from "lucide-react";
import { type ReactNode, useState } from "react";
import { api } from "../lib/api.ts";
import { plural } from "../lib/format.ts";
import { useCanWrite } from "../lib/queries.ts";
import { Button } from "../ui/button.tsx";
import { Disclosure } from "../ui/disclosure.tsx";
import { Section } from "../ui/section.tsx";
import { Loaded, Nothing } from "../ui/states.tsx";
import { EditDialog } from "./edit-dialog.tsx";
import { MemoryHistory } from "./memory-history.tsx";
import { SourceText } from "./source-text.tsx";

const { loadedLines, loadedChars } = MEMORY_LIMITS;

function MemoryText({ text }: { text: string }): ReactNode {
  if (text === "")
    return <Nothing>No notes yet. The agent adds one when it learns something that lasts.</Nothing>;
  const lines = text.split("\n").length;
  const isLong = lines > loadedLines || text.length > loadedChars;
  return (
    <div className="space-y-1.5">
      <SourceText label="Text of the memory" text={text} />
      <p className={isLong ? "text-warn text-xs" : "text-muted text-xs"}>
        {plural(lines, "line")}
        {isLong &&
          `. Only the first ${loadedLines} lines or ${loadedChars.toLocaleString("en")} characters load at a task's start.`}
      </p>
    </div>
  );
}

export function RepoMemory({ repo: { id, teamId } }: { repo: Repo }): ReactNode {
  const client = useQueryClient();
  const canWrite = useCanWrite(teamId);
  const query = useQuery({ queryKey: ["memory", id], queryFn: () => api.agentConfig.getMemory(id) });
  // As it was when the editing began: the service keeps what tasks write meanwhile.
  const [edited, setEdited] = useState<Memory>();
  const reload = (): Promise<void> => client.invalidateQueries({ queryKey: ["memory", id] });
  const edit = canWrite && query.data && (
    <Button icon={Pencil} aria-label="Edit the memory" onClick={() => setEdited(query.data)}>
      Edit
    </Button>
  );
  return (
    <Section
      title="Memory"
      lead="Notes that the agent keeps about this repo. Every task starts with them."
      action={edit}
    >
      <Loaded query={query}>
        {({ text, version }) => (
          <>
            <MemoryText text={text} />
            {version > 0 && (
              <Disclosure
                summary="History"
                summaryClassName="w-fit gap-1! rounded font-medium text-muted hover:text-ink"
              >
                <MemoryHistory repoId={id} canWrite={canWrite} onReverted={reload} />
              </Disclosure>
            )}
          </>
        )}
      </Loaded>
      {edited && (
        <EditDialog
          title="Memory"
          lead="What tasks write while you edit is kept."
          text={edited.text}
          onSave={(text) =>
            api.agentConfig.saveMemory(id, { text, baseVersion: edited.version }).then(reload)
          }
          onClose={() => setEdited(undefined)}
        />
      )}
    </Section>
  );
}
