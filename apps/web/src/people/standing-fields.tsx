import { TeamRole } from "@nightjar/protocol";
import { type ReactNode, useState } from "react";
import type { FormValues } from "../lib/form-values.ts";
import { Choice, Select } from "../ui/fields.tsx";
import { FieldRow } from "../ui/form.tsx";
import type { Standing } from "./queries.ts";
import { useOwnTeams } from "./queries.ts";

export function useStandingReader(): (values: FormValues) => Standing {
  const teams = useOwnTeams();
  return (values) => ({
    isAdmin: values.checked("isAdmin"),
    teams: teams.flatMap(({ id }) => {
      const role = TeamRole.safeParse(values.raw(`role.${id}`)).data;
      return role ? { teamId: id, role } : [];
    }),
  });
}

/** Someone new starts as a member, where there is only one team to choose. */
export function StandingFields({ saved }: { saved?: Standing }): ReactNode {
  const teams = useOwnTeams();
  const [isAdmin, setIsAdmin] = useState(saved?.isAdmin ?? false);
  const unset = !saved && teams.length === 1 ? "member" : "";
  return (
    <>
      <Choice
        name="isAdmin"
        label="Admin"
        hint="Works in every team, and manages people, repos, models and the policy."
        checked={isAdmin}
        onChange={(event) => setIsAdmin(event.target.checked)}
      />
      {/* Hidden and still sent, so that their teams are there again if they stop being an admin. */}
      <fieldset hidden={isAdmin} className="min-w-0">
        <legend className="font-medium text-[0.8125rem]">Role in each team</legend>
        <p className="mt-1 mb-3 text-muted text-xs">
          A member runs tasks and decides approvals. A viewer only looks.
        </p>
        <FieldRow>
          {teams.map(({ id, name }) => (
            <Select
              key={id}
              name={`role.${id}`}
              label={name}
              defaultValue={saved?.teams.find(({ teamId }) => teamId === id)?.role ?? unset}
            >
              <option value="">Not in this team</option>
              <option value="member">Member</option>
              <option value="viewer">Viewer</option>
            </Select>
          ))}
        </FieldRow>
      </fieldset>
    </>
  );
}
