import { type Block, Blocks, linksIn, wordsIn } from "./block-kit.ts";

export const BOT_USER = "UBOT";
const CHANNELS = [
  { id: "CSHOP", name: "shop-dev", is_private: false },
  { id: "COPS", name: "on-call", is_private: true },
];

export interface BotMessage {
  channel: string;
  threadTs: string | undefined;
  ts: string;
  /** Set when it is ephemeral. */
  onlyFor: string | undefined;
  blocks: Block[];
  words: string;
  links: string[];
}

type Arguments = Record<string, string | undefined>;

/** An answer with `ok: false`. */
export class Refusal extends Error {}

function contentOf({
  blocks = "null",
  text = "",
}: Arguments): Pick<BotMessage, "blocks" | "words" | "links"> {
  const { data } = Blocks.safeParse(JSON.parse(blocks));
  if (!data) throw new Refusal("invalid_blocks");
  // Slack would take these, and ping or link.
  if (/[<>@]/.test(text)) throw new Refusal("markup_in_text");
  return { blocks: data, words: wordsIn(data), links: linksIn(data) };
}

/** One item a page, so that every list needs its cursor. */
function pageOf(name: string, items: object[], { cursor }: Arguments): object {
  const at = Number(cursor ?? 0);
  const next_cursor = at + 1 < items.length ? String(at + 1) : "";
  return { [name]: items.slice(at, at + 1), response_metadata: { next_cursor } };
}

/** What the bot has written, and the methods of the Web API that a bot token may call. */
export class Workspace {
  readonly messages: BotMessage[] = [];
  readonly files = new Map<string, object>();
  /** Users who write through Slack Connect. */
  readonly outsiders = new Set<string>();
  id = "TEXAMPLE";
  #clock = 0;

  nextTs(): string {
    return `1700000000.${String(++this.#clock).padStart(6, "0")}`;
  }

  call(method: string, given: Arguments): object {
    const { channel = "", user = "", ts } = given;
    switch (method) {
      case "auth.test":
        return { team_id: this.id, team: "Example", user_id: BOT_USER, user: "nightjar", bot_id: "BBOT" };
      case "users.info": {
        const names = { name: user.slice(1).toLowerCase(), real_name: `Slack ${user.slice(1)}` };
        return { user: { id: user, ...names, team_id: this.outsiders.has(user) ? "TOUTSIDE" : this.id } };
      }
      case "files.info": {
        const file = this.files.get(given.file ?? "");
        if (!file) throw new Refusal("file_not_found");
        return { file };
      }
      case "users.conversations":
        return pageOf("channels", CHANNELS, given);
      case "chat.postMessage":
        if (given.unfurl_links !== "false" || given.unfurl_media !== "false")
          throw new Refusal("would_unfurl");
        return { channel, ts: this.#add(given).ts };
      case "chat.postEphemeral":
        return { message_ts: this.#add(given, user).ts };
      case "chat.update": {
        const message = this.messages.find((each) => each.ts === ts && each.channel === channel);
        if (!message) throw new Refusal("message_not_found");
        Object.assign(message, contentOf(given));
        return { channel, ts };
      }
      case "conversations.replies": {
        const replies = this.thread(ts).map((each) => ({ ts: each.ts, user: BOT_USER, blocks: each.blocks }));
        return pageOf("messages", [{ ts, user: "USOMEONE" }, ...replies], given);
      }
      default:
        throw new Refusal("unknown_method");
    }
  }

  /** What everyone sees there. */
  thread(threadTs: string | undefined): BotMessage[] {
    return this.messages.filter((message) => message.threadTs === threadTs && !message.onlyFor);
  }

  #add(given: Arguments, onlyFor?: string): BotMessage {
    const { channel = "", thread_ts: threadTs } = given;
    const message = { channel, threadTs, onlyFor, ts: this.nextTs(), ...contentOf(given) };
    this.messages.push(message);
    return message;
  }
}
