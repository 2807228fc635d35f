import { pageOf, SlackChannel, SlackChannelRequest } from "@nightjar/protocol";
import { SlackFailure } from "@nightjar/slack";
import { ADMIN } from "../../../plugins/app/guard.ts";
import { ProblemError } from "../../../problem.ts";
import type { App, Services } from "../../../services.ts";
import type { Bridge } from "../../../slack/bridge.ts";
import type { Session } from "../../../slack/session.ts";
import { ById } from "../schemas.ts";

async function readChannels({ api, store }: Session): Promise<SlackChannel[]> {
  const channels = await api.channels().catch((error: unknown) => {
    throw error instanceof SlackFailure ? new ProblemError(502, error.message) : error;
  });
  const defaults = await store.slack.channels.defaults();
  return channels.map((channel) => ({ ...channel, repoId: defaults.get(channel.id) ?? null }));
}

export function channelRoutes(app: App, { store }: Services, bridge: Bridge): void {
  app.get(
    "/slack/channels",
    {
      config: ADMIN,
      schema: {
        operationId: "listSlackChannels",
        summary: "List the channels that the Slack app is in, with their default repos",
        response: { 200: pageOf(SlackChannel) },
      },
    },
    async () => {
      const runner = await bridge.runner();
      return { items: runner ? await readChannels(runner.session) : [], next: null };
    },
  );

  app.put(
    "/slack/channels/:id",
    {
      config: ADMIN,
      schema: {
        operationId: "setSlackChannel",
        summary: "Set or clear a channel's default repo",
        params: ById,
        body: SlackChannelRequest,
        response: { 200: SlackChannel },
      },
    },
    async ({ params, body: { repoId } }) => {
      const session = (await bridge.runner())?.session;
      const channel = session && (await readChannels(session)).find(({ id }) => id === params.id);
      if (!channel)
        throw new ProblemError(404, "The Slack app is in no such channel. Invite it there first.");
      await store.slack.channels.setDefault(session.connection.workspaceId, channel.id, repoId);
      return { ...channel, repoId };
    },
  );
}
