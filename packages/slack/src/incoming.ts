import { Id } from "@nightjar/protocol";
import { z } from "zod";

const Ts = z.string().regex(/^\d{1,12}\.\d{1,9}$/);

/** Who did it, and where. `threadTs` is null outside a thread. */
export interface Origin {
  userId: string;
  channelId: string;
  threadTs: string | null;
}

export interface Mention extends Origin {
  kind: "mention";
  ts: string;
  /** In Slack's markup. */
  text: string;
  fileIds: string[];
  /** Another organization reads the channel, through Slack Connect. */
  isSharedOutside: boolean;
}

/** Words that their writer may expect to reach a task, and that do not. An aside is a reply with no mention. */
export interface Unread extends Origin {
  kind: "edit" | "aside";
  /** An aside has its thread's, so that a person's further ones there count as repeats. */
  ts: string;
}

export interface Click extends Origin {
  kind: "click";
  ts: string;
  action: string;
  /** A task's id or an approval's. */
  targetId: string;
  /** What the message's fields held, by their block's id. */
  fields: Record<string, string[]>;
}

/** Something that a person did in Slack. Its `ts` is the same when Slack sends it again. */
export type Deed = Mention | Click | Unread;

const MessageEvent = z.object({
  user: Id,
  channel: Id,
  ts: Ts,
  thread_ts: Ts.optional(),
  text: z.string(),
  files: z.array(z.object({ id: Id })).default([]),
  subtype: z.enum(["file_share", "thread_broadcast"]).optional(),
  bot_id: z.null().optional(),
  // Slack announces a mention again when its message is edited.
  edited: z.object({}).nullish(),
});

const Envelope = z.object({
  is_ext_shared_channel: z.boolean().nullish(),
  event: z.looseObject({
    type: z.string(),
    channel_type: z.string().optional(),
    message: z
      .looseObject({ edited: z.object({}) })
      .optional()
      .catch(undefined),
  }),
});

const Chosen = z.object({ value: z.string() });
const Field = z.object({
  value: z.string().nullish(),
  selected_option: Chosen.nullish(),
  selected_options: z.array(Chosen).default([]),
});

const BlockActions = z.object({
  user: z.object({ id: Id }),
  channel: z.object({ id: Id }),
  message: z.object({ thread_ts: Ts }),
  actions: z.tuple([z.object({ type: z.literal("button"), action_id: Id, value: Id, action_ts: Ts })]),
  state: z.object({ values: z.record(z.string(), z.record(z.string(), Field)) }).optional(),
});

/** Null for a bot's message, for talk outside threads, and for all else that is not meant for the app. */
export function toMessage(body: unknown, botUserId: string): Mention | Unread | null {
  const { data: envelope } = Envelope.safeParse(body);
  if (!envelope) return null;
  const { event } = envelope;
  // An edit of a direct message holds the message inside it.
  const { data } = MessageEvent.safeParse(
    event.message ? { ...event.message, channel: event.channel } : event,
  );
  if (!data) return null;
  const { user: userId, channel: channelId, thread_ts: threadTs = null, ts, text, files, edited } = data;
  const origin = { userId, channelId, threadTs };
  if (event.type !== "app_mention" && event.channel_type !== "im") {
    // A mention comes as a plain message too.
    const isAside = threadTs !== null && !edited && !text.includes(`<@${botUserId}`);
    return isAside ? { kind: "aside", ...origin, ts: threadTs } : null;
  }
  if (edited) return { kind: "edit", ...origin, ts };
  const [fileIds, isSharedOutside] = [files.map(({ id }) => id), envelope.is_ext_shared_channel ?? false];
  return { kind: "mention", ...origin, ts, text, fileIds, isSharedOutside };
}

function valuesIn({ value, selected_option, selected_options }: z.infer<typeof Field>): string[] {
  return [{ value }, selected_option, ...selected_options].flatMap((each) => each?.value ?? []);
}

/** Null for anything but a button, such as ticking a box. */
export function toClick(body: unknown): Click | null {
  const { data } = BlockActions.safeParse(body);
  if (!data) return null;
  const [{ action_id: action, value: targetId, action_ts: ts }] = data.actions;
  const fields = Object.entries(data.state?.values ?? {}).map(([blockId, inputs]) => [
    blockId,
    Object.values(inputs).flatMap(valuesIn),
  ]);
  return {
    ...{ kind: "click", userId: data.user.id, channelId: data.channel.id, threadTs: data.message.thread_ts },
    ...{ ts, action, targetId, fields: Object.fromEntries(fields) },
  };
}
