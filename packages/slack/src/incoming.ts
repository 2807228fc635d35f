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
  hasFiles: boolean;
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
export type Deed = Mention | Click;

const MessageEvent = z.object({
  user: Id,
  channel: Id,
  ts: Ts,
  thread_ts: Ts.optional(),
  text: z.string(),
  files: z.array(z.unknown()).default([]),
  subtype: z.enum(["file_share", "thread_broadcast"]).optional(),
  bot_id: z.null().optional(),
  // Slack announces a mention again when its message is edited.
  edited: z.null().optional(),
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

/** Null for a bot's message, an edit, and all else that no person has just written. */
export function toMention(event: unknown): Mention | null {
  const { data } = MessageEvent.safeParse(event);
  if (!data) return null;
  const { user: userId, channel: channelId, thread_ts: threadTs = null, ts, text, files } = data;
  return { kind: "mention", userId, channelId, threadTs, ts, text, hasFiles: files.length > 0 };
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
