import type { Repo, UpdateRepoRequest } from "@nightjar/protocol";
import { type ReactNode, useState } from "react";
import type { FormValues } from "../lib/form-values.ts";
import { useMe } from "../lib/queries.ts";
import { Choice, Input, Select } from "../ui/fields.tsx";
import { FieldRow, MoreFields } from "../ui/form.tsx";
import { Notice } from "../ui/notice.tsx";

/** Only what differs from `saved`, so that a form which was left open undoes nobody's change. */
export function teamChanges(values: FormValues, saved?: Repo): UpdateRepoRequest {
  const teamId = values.text("teamId");
  const maxRunning = values.number("maxRunning") ?? null;
  const needsOtherApprover = values.checked("needsOtherApprover");
  return {
    ...(teamId !== saved?.teamId && { teamId }),
    ...(maxRunning !== (saved?.maxRunning ?? null) && { maxRunning }),
    ...(needsOtherApprover !== (saved?.needsOtherApprover ?? false) && { needsOtherApprover }),
  };
}

export function TeamFields({ repo, wantsOpen }: { repo?: Repo; wantsOpen?: boolean }): ReactNode {
  const teams = useMe().data?.teams ?? [];
  const [teamId, setTeamId] = useState(repo?.teamId ?? teams[0]?.id);
  return (
    <MoreFields
      title="Team, approvals and concurrency"
      fields={["teamId", "maxRunning"]}
      wantsOpen={wantsOpen || (!repo && teams.length > 1)}
    >
      <FieldRow>
        <Select
          name="teamId"
          label="Team"
          hint="Only its people and admins see the repo."
          value={teamId}
          onChange={(event) => setTeamId(event.target.value)}
        >
          {teams.map(({ id, name }) => (
            <option key={id} value={id}>
              {name}
            </option>
          ))}
        </Select>
        <Input
          name="maxRunning"
          label="Most tasks running at once"
          hint="The others wait in the queue."
          placeholder="No limit"
          type="number"
          min={1}
          max={1000}
          defaultValue={repo?.maxRunning ?? ""}
        />
      </FieldRow>
      {repo && teamId !== repo.teamId && (
        <Notice tone="warn">
          Its tasks move with it and leave their batches, and its present team no longer sees them. They must
          all have ended first.
        </Notice>
      )}
      <Choice
        name="needsOtherApprover"
        label="Approvals need another person"
        hint="Whoever started a task or sent it a message can deny its requests, but not allow them. Tasks cannot use Auto or Bypass mode, or allow rules of their own."
        defaultChecked={repo?.needsOtherApprover}
      />
    </MoreFields>
  );
}
