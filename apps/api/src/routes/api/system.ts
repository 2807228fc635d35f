import { SystemInfo } from "@nightjar/protocol";
import { z } from "zod";
import { readiness } from "../../readiness.ts";
import type { App, Services } from "../../services.ts";

const OpenApiDocument = z.looseObject({}).describe("This document.");

export function systemRoutes(app: App, { settings, store }: Services): void {
  app.get("/system", { schema: { operationId: "system", response: { 200: SystemInfo } } }, async () => ({
    version: settings.version,
    localRepoFolders: settings.localRepoFolders,
    ...(await readiness(store)),
  }));

  app.get(
    "/openapi.json",
    { schema: { operationId: "openApi", response: { 200: OpenApiDocument } } },
    async () => ({
      ...app.swagger(),
    }),
  );
}
