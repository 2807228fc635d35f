import { SystemInfo } from "@nightjar/protocol";
import { z } from "zod";
import { readiness } from "../../readiness.ts";
import type { App, Services } from "../../services.ts";

const OpenApiDocument = z.looseObject({}).describe("This document.");

export function systemRoutes(app: App, { settings, store }: Services): void {
  app.get(
    "/system",
    {
      schema: {
        operationId: "system",
        summary: "Read the version, the workers, and why no task could run",
        response: { 200: SystemInfo },
      },
    },
    async () => ({
      version: settings.version,
      localRepoFolders: settings.localRepoFolders,
      ...(await readiness(store)),
    }),
  );

  app.get(
    "/openapi.json",
    { schema: { operationId: "openApi", summary: "Read this document", response: { 200: OpenApiDocument } } },
    async () => ({
      ...app.swagger(),
    }),
  );
}
