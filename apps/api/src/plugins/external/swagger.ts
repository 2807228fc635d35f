import swagger from "@fastify/swagger";
import * as protocol from "@nightjar/protocol";
import { createJsonSchemaTransform, createJsonSchemaTransformObject } from "fastify-type-provider-zod";
import { z } from "zod";
import { sessionCookieName } from "../../auth/authenticator.ts";
import type { App, Services } from "../../services.ts";

const DESCRIPTION = `Ignore the event types and fields that you do not know. Text in a request must be valid Unicode without NUL. Live events come over socket.io, at ${protocol.SOCKET_PATH}.`;

/** Besides each schema whose name ends in `Request`. */
const COMPONENTS = [
  ...["Actor", "Approval", "Batch", "BestOf", "Decision", "FileChange", "Me", "Mode", "Prices", "Problem"],
  ...["Proof", "Reason", "Repo", "RepoAccess", "RepoForge", "RepoSettings", "SavedModel", "Schedule"],
  ...["SignInState", "SystemInfo", "Task", "TaskEvent", "TaskLimits", "TaskStatus", "TaskUsage", "Team"],
  ...["Usage", "Verdict", "WorkerInfo"],
];

/** The provider writes every component twice, as input and as output. Most are used only one way. */
function usedSchemas<Schema>(paths: unknown, schemas: Record<string, Schema>): Record<string, Schema> {
  const used: Record<string, Schema> = {};
  const unread = [paths];
  for (const part of unread) {
    for (const [, name = ""] of JSON.stringify(part).matchAll(/"#\/components\/schemas\/(\w+)"/g)) {
      const schema = schemas[name];
      if (!schema || name in used) continue;
      used[name] = name.endsWith("Input") ? schema : opened(schema);
      unread.push(schema);
    }
  }
  return used;
}

/** Replies gain fields in later releases, which a client generated from a closed schema would refuse. */
function opened<Part>(part: Part): Part {
  const isClosing = (key: string, value: unknown): boolean =>
    key === "additionalProperties" && value === false;
  return JSON.parse(JSON.stringify(part, (key, value) => (isClosing(key, value) ? undefined : value)));
}

export async function openApi(app: App, services: Services): Promise<void> {
  const schemaRegistry = z.registry<{ id?: string }>();
  for (const [id, schema] of Object.entries(protocol)) {
    const isComponent = COMPONENTS.includes(id) || id.endsWith("Request");
    if (schema instanceof z.ZodType && isComponent && !schemaRegistry.has(schema))
      schemaRegistry.add(schema, { id });
  }
  const withComponents = createJsonSchemaTransformObject({ schemaRegistry });
  await app.register(swagger, {
    openapi: {
      openapi: "3.1.0",
      info: { title: "Nightjar", version: services.settings.version, description: DESCRIPTION },
      components: {
        securitySchemes: {
          bearer: { type: "http", scheme: "bearer" },
          session: { type: "apiKey", in: "cookie", name: sessionCookieName(services) },
        },
      },
      security: [{ bearer: [] }, { session: [] }],
    },
    transform: createJsonSchemaTransform({ schemaRegistry }),
    transformObject(input) {
      const document = withComponents(input);
      if ("components" in document && document.components?.schemas) {
        // Every request body is a component, so what the paths hold themselves is replies.
        document.paths = opened(document.paths);
        document.components.schemas = usedSchemas<object>(document.paths, document.components.schemas);
      }
      return document;
    },
  });
}
