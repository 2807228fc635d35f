import { ConnectSlackRequest, SlackSettings } from "@nightjar/protocol";
import { manifestFor, missingScopes, SlackFailure } from "@nightjar/slack";
import { InvalidFieldError, type OpenSlackConnection } from "@nightjar/store";
import { ADMIN } from "../../../plugins/app/guard.ts";
import type { App, Services } from "../../../services.ts";
import type { Bridge } from "../../../slack/bridge.ts";
import { loadBolt } from "../../../slack/session.ts";
import { NoContent } from "../schemas.ts";

const SECRET_OF = { socket: "appToken", http: "signingSecret" } as const;

/** What Slack itself refuses is the token's fault, and all else the address's. */
function blaming(field: string): (error: unknown) => never {
  return (error) => {
    if (!(error instanceof SlackFailure)) throw error;
    if (error.code) throw new InvalidFieldError(field, `is refused by Slack, which answers ${error.code}`);
    throw new InvalidFieldError("apiUrl", `cannot be used. ${error.message}`);
  };
}

async function tryOut(request: ConnectSlackRequest): Promise<OpenSlackConnection> {
  const { transport, apiUrl, botToken, appToken } = request;
  for (const [owner, field] of Object.entries(SECRET_OF)) {
    if (owner === transport && !request[field]) throw new InvalidFieldError(field, `is needed for ${owner}`);
    if (owner !== transport && request[field]) throw new InvalidFieldError(field, `is only for ${owner}`);
  }
  const { SlackApi } = await loadBolt();
  const { scopes, ...identity } = await new SlackApi(apiUrl, botToken).identify().catch(blaming("botToken"));
  const missing = missingScopes(scopes).join(", ");
  if (missing)
    throw new InvalidFieldError(
      "botToken",
      `has no scope ${missing}. Use the manifest, and install the app again`,
    );
  if (appToken) await new SlackApi(apiUrl, appToken).trySocket().catch(blaming("appToken"));
  return { ...request, ...identity };
}

export function connectionRoutes(app: App, { store, settings }: Services, bridge: Bridge): void {
  const { connection } = store.slack;
  const { publicUrl } = settings;
  const manifests = {
    socket: manifestFor(),
    http: publicUrl && manifestFor(new URL(`${app.prefix}/slack/webhook`, publicUrl).href),
  };
  const describe = async (): Promise<SlackSettings> => ({
    connection: await connection.describe(),
    manifests,
  });

  app.get(
    "/slack/connection",
    {
      config: ADMIN,
      schema: {
        operationId: "getSlackSettings",
        summary: "Read the state of the connection to Slack, and the app's manifests",
        response: { 200: SlackSettings },
      },
    },
    describe,
  );

  app.put(
    "/slack/connection",
    {
      config: ADMIN,
      schema: {
        operationId: "connectSlack",
        summary: "Try a Slack app's tokens, and save them",
        body: ConnectSlackRequest,
        response: { 200: SlackSettings },
      },
    },
    async ({ body }) => {
      await connection.save(await tryOut(body));
      await bridge.refresh();
      return describe();
    },
  );

  app.delete(
    "/slack/connection",
    {
      config: ADMIN,
      schema: {
        operationId: "disconnectSlack",
        summary: "Forget Slack's tokens, with all links, channels and threads",
        response: { 204: NoContent },
      },
    },
    async (_request, reply) => {
      await connection.remove();
      await bridge.refresh();
      return reply.code(204).send();
    },
  );
}
