import type { Me, Repo, SavedModel } from "@nightjar/protocol";
import { MoonStar } from "lucide-react";
import { useQueryState } from "nuqs";
import type { ReactNode } from "react";
import { useMe, useRepos } from "../lib/queries.ts";
import { useTeamModels } from "../tasks/team-models.ts";
import { Select } from "../ui/fields.tsx";
import { Empty, Loaded } from "../ui/states.tsx";

/** What a team's tasks can be made of. */
export interface Means {
  teamId: string;
  repos: Repo[];
  models: SavedModel[];
}

/** Undefined for someone in one team, to whom it would say nothing. */
export function useTeamName(teamId: string): string | undefined {
  const teams = useMe().data?.teams ?? [];
  return teams.length > 1 ? teams.find(({ id }) => id === teamId)?.name : undefined;
}

function writableTeams(me: Me | undefined, repos: Repo[]): Me["teams"] {
  return (me?.teams ?? []).filter(
    ({ id, role }) => role !== "viewer" && repos.some(({ teamId }) => teamId === id),
  );
}

interface InTeamProps {
  /** Without one, the person chooses. */
  teamId?: string;
  children(means: Means): ReactNode;
}

export function InTeam({ teamId: fixed, children }: InTeamProps): ReactNode {
  const [chosen, choose] = useQueryState("team");
  const repoQuery = useRepos();
  const teams = writableTeams(useMe().data, repoQuery.data ?? []);
  const teamId = fixed ?? (teams.find(({ id }) => id === chosen) ?? teams[0])?.id;
  const modelQuery = useTeamModels(teamId);
  const lacking = (what: string): ReactNode => (
    <Empty icon={MoonStar} title={`This needs ${what}`}>
      An admin adds repos and models, and says who is a member of which team.
    </Empty>
  );
  return (
    <Loaded query={repoQuery}>
      {(all) =>
        teamId === undefined ? (
          lacking("a repo in a team of which you are a member")
        ) : (
          <>
            {!fixed && teams.length > 1 && (
              <div className="max-w-xs">
                <Select
                  name="teamId"
                  label="Team"
                  value={teamId}
                  onChange={({ target }) => choose(target.value)}
                >
                  {teams.map(({ id, name }) => (
                    <option key={id} value={id}>
                      {name}
                    </option>
                  ))}
                </Select>
              </div>
            )}
            <Loaded query={modelQuery}>
              {(models) =>
                models.length === 0
                  ? lacking("a model")
                  : children({ teamId, models, repos: all.filter((repo) => repo.teamId === teamId) })
              }
            </Loaded>
          </>
        )
      }
    </Loaded>
  );
}
