import { NightQuery, NightSettings, NightSettingsRequest, Report } from "@nightjar/protocol";
import { PERSON } from "../../../plugins/app/guard.ts";
import type { App, Services } from "../../../services.ts";
import { ById } from "../schemas.ts";

export function reportRoutes(app: App, { store: { reports } }: Services): void {
  app.get(
    "/teams/:id/report",
    {
      schema: {
        operationId: "getNightReport",
        summary: "Read the report of one of a team's nights, with its trial merges",
        params: ById,
        querystring: NightQuery,
        response: { 200: Report },
      },
    },
    ({ params, query }) => reports.ofNight(params.id, query.night),
  );

  app.get(
    "/batches/:id/report",
    {
      schema: {
        operationId: "getBatchReport",
        summary: "Read a batch's report, with its trial merges",
        params: ById,
        response: { 200: Report },
      },
    },
    ({ params }) => reports.ofBatch(params.id),
  );

  app.put(
    "/teams/:id/night",
    {
      config: PERSON,
      schema: {
        operationId: "setNight",
        summary: "Set the hour and the time zone at which a team's nights end",
        params: ById,
        body: NightSettingsRequest,
        response: { 200: NightSettings },
      },
    },
    ({ params, body }) => reports.setNight(params.id, body),
  );
}
