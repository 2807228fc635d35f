import { useQuery } from "@tanstack/react-query";
import { Pencil } from "lucide-react";
import { type ReactNode, useState } from "react";
import { api } from "../lib/api.ts";
import { useCanWrite, useMe } from "../lib/queries.ts";
import { Button } from "../ui/button.tsx";
import { Section } from "../ui/section.tsx";
import { Loaded, Nothing } from "../ui/states.tsx";
import { Ago } from "../ui/time.tsx";
import { EditDialog } from "./edit-dialog.tsx";
import { SourceText } from "./source-text.tsx";

export function TeamInstructions({ teamId }: { teamId: string }): ReactNode {
  const team = useMe().data?.teams.find(({ id }) => id === teamId)?.name;
  const query = useQuery({
    queryKey: ["team-instructions", teamId],
    queryFn: () => api.agentConfig.getTeamInstructions(teamId),
  });
  const [isEditing, setEditing] = useState(false);
  const lead = `Shared by every repo of ${team ? `the team ${team}` : "this team"}. Tasks read them before the repo's own.`;
  const edit = useCanWrite(teamId) && query.data && (
    <Button icon={Pencil} aria-label="Edit the team's instructions" onClick={() => setEditing(true)}>
      Edit
    </Button>
  );
  return (
    <Section title="The team's instructions" lead={lead} action={edit}>
      <Loaded query={query}>
        {({ text, updatedBy, updatedAt }) =>
          text === "" ? (
            <Nothing>The team has no instructions yet.</Nothing>
          ) : (
            <div className="space-y-1.5">
              <SourceText label="Text of the team's instructions" text={text} />
              <p className="text-muted text-xs">
                Saved by {updatedBy?.name} {updatedAt && <Ago time={updatedAt} />}
              </p>
            </div>
          )
        }
      </Loaded>
      {isEditing && query.data && (
        <EditDialog
          title="The team's instructions"
          lead={lead}
          text={query.data.text}
          onSave={(text) =>
            api.agentConfig.saveTeamInstructions(teamId, { text }).then(() => query.refetch())
          }
          onClose={() => setEditing(false)}
        />
      )}
    </Section>
  );
}
