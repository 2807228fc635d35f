import { describeModel, estimateTokens, outputRoom } from "@nightjar/models";
import { InvalidFieldError, type Store } from "@nightjar/store";

/** For the system prompt and the tools, which every request holds. */
const RESERVED_TOKENS = 3000;

interface Message {
  field: string;
  text: string;
  modelName: string;
}

/** People's messages are never compacted, so one that is too long by itself would fail every later call. */
export async function requireRoom(store: Store, { field, text, modelName }: Message): Promise<void> {
  const models = await store.models.list();
  const model = models.find(({ name }) => name === modelName);
  if (!model) return;
  const { contextTokens } = describeModel(model);
  const inputTokens = contextTokens - outputRoom(model.name, contextTokens);
  // A window too small for any task is the model's fault, which the task itself reports.
  const roomTokens = inputTokens - Math.min(RESERVED_TOKENS, Math.floor(inputTokens / 2));
  const tokens = estimateTokens({ system: "", tools: [], messages: [{ role: "user", text }] });
  if (tokens <= roomTokens) return;
  const [taken, room, window] = [tokens, roomTokens, contextTokens].map((count) =>
    count.toLocaleString("en"),
  );
  throw new InvalidFieldError(
    field,
    `is about ${taken} tokens long, and ${model.name} has room for ${room} in its window of ${window}. Shorten it, or choose a larger model`,
  );
}
