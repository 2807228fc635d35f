import type { Team } from "@nightjar/protocol";
import { Pencil, Plus, Trash2 } from "lucide-react";
import { type ReactNode, useState } from "react";
import { api } from "../lib/api.ts";
import { plural } from "../lib/format.ts";
import { useIdempotency } from "../lib/hooks.ts";
import { useIsAdmin, useMe } from "../lib/queries.ts";
import { Button } from "../ui/button.tsx";
import { DeleteDialog } from "../ui/dialog.tsx";
import { Input } from "../ui/fields.tsx";
import { Badge } from "../ui/notice.tsx";
import { Section } from "../ui/section.tsx";
import { Loaded, Nothing } from "../ui/states.tsx";
import { FormDialog } from "./form-dialog.tsx";
import { useRefresh, useTeams } from "./queries.ts";
import { Row, Rows } from "./row.tsx";

function TeamDialog({ team, onClose }: { team?: Team; onClose(): void }): ReactNode {
  const once = useIdempotency();
  return (
    <FormDialog
      title={team ? `Rename ${team.name}` : "New team"}
      lead="Add people to it under Accounts, and give it a repo on the repo's page."
      confirm={team ? "Rename" : "Make team"}
      save={(values) => {
        const request = { name: values.raw("name") };
        return team ? api.people.renameTeam(team.id, request) : api.people.createTeam(request, once(request));
      }}
      onClose={onClose}
    >
      <Input name="name" label="Name" autoComplete="off" defaultValue={team?.name} required />
    </FormDialog>
  );
}

function TeamRow({ team }: { team: Team }): ReactNode {
  const { id, name, peopleCount, repoCount } = team;
  const [dialog, setDialog] = useState<"rename" | "delete">();
  const close = (): void => setDialog(undefined);
  const refresh = useRefresh();
  const role = useMe().data?.teams.find((own) => own.id === id)?.role;
  const actions = [
    { label: "Rename", icon: Pencil, run: () => setDialog("rename") },
    { label: "Delete", icon: Trash2, run: () => setDialog("delete") },
  ];
  return (
    <>
      <Row
        name={name}
        badges={role && role !== "admin" && <Badge>{role === "member" ? "Member" : "Viewer"}</Badge>}
        facts={[peopleCount === 1 ? "1 person" : `${peopleCount} people`, plural(repoCount, "repo")]}
        actions={role === "admin" ? actions : undefined}
      />
      {dialog === "rename" && <TeamDialog team={team} onClose={close} />}
      {dialog === "delete" && (
        <DeleteDialog
          title={`Delete ${name}?`}
          lead="It must have no repos and no people. Its budgets, schedules and past batches go with it."
          onDelete={() => api.people.deleteTeam(id).then(refresh)}
          onClose={close}
        />
      )}
    </>
  );
}

export function TeamsSection(): ReactNode {
  const [adding, setAdding] = useState(false);
  const isAdmin = useIsAdmin();
  const add = isAdmin && (
    <Button icon={Plus} onClick={() => setAdding(true)}>
      New team
    </Button>
  );
  return (
    <Section
      title={isAdmin ? "Teams" : "Your teams"}
      lead="A team owns repos, and the tasks that run on them."
      action={add}
    >
      <Loaded query={useTeams()}>
        {(teams) =>
          teams.length === 0 ? (
            <Nothing>You are in no team yet. Ask an admin to add you to one.</Nothing>
          ) : (
            <Rows>
              {teams.map((team) => (
                <TeamRow key={team.id} team={team} />
              ))}
            </Rows>
          )
        }
      </Loaded>
      {adding && <TeamDialog onClose={() => setAdding(false)} />}
    </Section>
  );
}
