import type { SlackChannel, SlackUser } from "@nightjar/protocol";
import { webApi } from "@slack/bolt";
import { z } from "zod";
import type { Message } from "../blocks.ts";
import { SlackFailure } from "../failure.ts";
import type { Origin } from "../incoming.ts";
import { download, FileInfo, type SlackFile } from "./files.ts";
import { clientOptions, toFailure } from "./options.ts";

const PAGE_ITEMS = 200;
const MAX_PAGES = 25;
const AS_IT_IS = { parse: "none", link_names: false } as const;

const AuthTest = z.object({
  ...{ team_id: z.string(), team: z.string(), user_id: z.string(), user: z.string() },
  enterprise_id: z.string().nullish(),
  response_metadata: z.object({ scopes: z.array(z.string()).default([]) }),
});
const Posted = z.object({ ts: z.string() });
const UserInfo = z.object({
  user: z.object({
    ...{ name: z.string(), real_name: z.string().optional(), team_id: z.string().optional() },
    enterprise_user: z.object({ enterprise_id: z.string() }).optional(),
  }),
});
const Paged = z.object({ response_metadata: z.object({ next_cursor: z.string().optional() }) });
const Channels = Paged.extend({
  channels: z.array(z.object({ id: z.string(), name: z.string(), is_private: z.boolean() })),
});
const Replies = Paged.extend({
  messages: z.array(
    z.object({
      ts: z.string(),
      user: z.string().optional(),
      blocks: z.array(z.object({ block_id: z.string().optional() })).default([]),
    }),
  ),
});

export interface Identity {
  workspaceId: string;
  workspace: string;
  botUserId: string;
  botName: string;
  scopes: string[];
}

interface Thread {
  channelId: string;
  threadTs: string;
}

async function answerTo<Answer>(call: Promise<unknown>, schema: z.ZodType<Answer>): Promise<Answer> {
  const answer = await call.catch((error: unknown) => Promise.reject(toFailure(error)));
  const { data } = schema.safeParse(answer);
  if (!data) throw new SlackFailure("Slack's answer lacked a field that it should have.");
  return data;
}

async function* pagesOf<Answer extends z.infer<typeof Paged>>(
  call: (page: { limit: number; cursor?: string }) => Promise<unknown>,
  schema: z.ZodType<Answer>,
): AsyncGenerator<Answer> {
  let cursor: string | undefined;
  for (let count = 0; count < MAX_PAGES; count++) {
    const page = await answerTo(call({ limit: PAGE_ITEMS, cursor }), schema);
    yield page;
    cursor = page.response_metadata.next_cursor;
    if (!cursor) return;
  }
}

function marked({ text, blocks }: Message, mark: string): Message {
  return { text, blocks: blocks.map((block, index) => (index === 0 ? { ...block, block_id: mark } : block)) };
}

/** Each call is tried once, through the process's own fetch and so its proxy, and fails with a `SlackFailure`. */
export class SlackApi {
  readonly #client: webApi.WebClient;

  constructor(apiUrl: string, token: string) {
    this.#client = new webApi.WebClient(token, clientOptions(apiUrl));
  }

  async identify(): Promise<Identity> {
    const { team_id, team, user_id, user, response_metadata } = await answerTo(
      this.#client.auth.test(),
      AuthTest,
    );
    const { scopes } = response_metadata;
    return { workspaceId: team_id, workspace: team, botUserId: user_id, botName: user, scopes };
  }

  /** For an app-level token. The socket's address is not used. */
  async trySocket(): Promise<void> {
    await answerTo(this.#client.apps.connections.open(), z.object({ url: z.string() }));
  }

  /** Null for someone of another organization, who writes through Slack Connect and can take any name. */
  async colleague(id: string): Promise<SlackUser | null> {
    const own = await answerTo(this.#client.auth.test(), AuthTest);
    const { user } = await answerTo(this.#client.users.info({ user: id }), UserInfo);
    const sharesGrid = own.enterprise_id && user.enterprise_user?.enterprise_id === own.enterprise_id;
    if (user.team_id !== own.team_id && !sharesGrid) return null;
    return { id, name: user.real_name || user.name, handle: user.name };
  }

  /** An event does not always describe its files. */
  async file(id: string): Promise<SlackFile> {
    return (await answerTo(this.#client.files.info({ file: id }), FileInfo)).file;
  }

  download(file: SlackFile): Promise<Buffer> {
    return download(file, this.#client);
  }

  /** Those that the bot is in. */
  async channels(): Promise<Omit<SlackChannel, "repoId">[]> {
    const wanted = { types: "public_channel,private_channel", exclude_archived: true };
    const pages = pagesOf((page) => this.#client.users.conversations({ ...wanted, ...page }), Channels);
    return (await Array.fromAsync(pages))
      .flatMap(({ channels }) => channels)
      .map(({ id, name, is_private: isPrivate }) => ({ id, name, isPrivate }))
      .sort((a, b) => a.name.localeCompare(b.name));
  }

  /** Resolves with the message's `ts`. `find` knows it by its mark. */
  async post({ channelId, threadTs }: Thread, message: Message, mark: string): Promise<string> {
    const call = this.#client.chat.postMessage({
      ...{ channel: channelId, thread_ts: threadTs, ...marked(message, mark) },
      ...{ ...AS_IT_IS, unfurl_links: false, unfurl_media: false },
    });
    return (await answerTo(call, Posted)).ts;
  }

  async edit({ channelId }: Thread, ts: string, message: Message): Promise<string> {
    const call = this.#client.chat.update({ channel: channelId, ts, ...message, ...AS_IT_IS });
    return (await answerTo(call, Posted)).ts;
  }

  async find({ channelId, threadTs }: Thread, mark: string, botUserId: string): Promise<string | null> {
    const thread = { channel: channelId, ts: threadTs };
    const pages = pagesOf((page) => this.#client.conversations.replies({ ...thread, ...page }), Replies);
    for await (const { messages } of pages) {
      const found = messages.find(({ user, blocks }) => user === botUserId && blocks[0]?.block_id === mark);
      if (found) return found.ts;
    }
    return null;
  }

  /** Only that user sees it. */
  async whisper({ userId, channelId, threadTs }: Origin, message: Message): Promise<void> {
    const to = { channel: channelId, user: userId, thread_ts: threadTs ?? undefined };
    await answerTo(this.#client.chat.postEphemeral({ ...to, ...message, ...AS_IT_IS }), z.object({}));
  }
}
