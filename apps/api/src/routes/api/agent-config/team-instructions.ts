import { SaveTeamInstructionsRequest, TeamInstructions } from "@nightjar/protocol";
import { tidyMarkdown } from "@nightjar/repo-config";
import { actorOf } from "../../../auth/caller.ts";
import { PERSON } from "../../../plugins/app/guard.ts";
import type { App, Services } from "../../../services.ts";
import { ById } from "../schemas.ts";

export function teamInstructionRoutes(app: App, { store }: Services): void {
  app.get(
    "/teams/:id/instructions",
    {
      schema: {
        operationId: "getTeamInstructions",
        summary: "Read the instructions that all of a team's tasks start with",
        params: ById,
        response: { 200: TeamInstructions },
      },
    },
    ({ params }) => store.teamInstructions.get(params.id),
  );

  app.put(
    "/teams/:id/instructions",
    {
      config: PERSON,
      schema: {
        operationId: "saveTeamInstructions",
        summary: "Replace a team's instructions",
        params: ById,
        body: SaveTeamInstructionsRequest,
        response: { 200: TeamInstructions },
      },
    },
    ({ params, body, caller }) =>
      store.teamInstructions.save(params.id, tidyMarkdown(body.text), actorOf(caller)),
  );
}
