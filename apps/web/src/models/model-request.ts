import type { Prices, SavedModel, UpdateModelRequest } from "@nightjar/protocol";
import type { FormValues } from "../lib/form-values.ts";

export const PRICE_LABELS: Record<keyof Prices, string> = {
  input: "Input",
  output: "Output",
  cacheRead: "Cache read",
  cacheWrite: "Cache write",
};

const DESTINATIONS = ["url", "region", "project", "location"] as const;
const CLOUD_CREDENTIALS = ["accessKeyId", "secretAccessKey", "sessionToken", "serviceAccountKey"] as const;

function readPrices(values: FormValues): Prices | null {
  const [input, output, cacheRead, cacheWrite] = Object.keys(PRICE_LABELS).map((name) =>
    values.number(`prices.${name}`),
  );
  if ([input, output, cacheRead, cacheWrite].every((price) => price === undefined)) return null;
  if (input === undefined || output === undefined) {
    throw new Error("Give both an input and an output price, or leave all the prices blank.");
  }
  return { input, output, cacheRead: cacheRead ?? input, cacheWrite: cacheWrite ?? input };
}

function samePrices(a: Prices | null, b: Prices | null): boolean {
  return (Object.keys(PRICE_LABELS) as (keyof Prices)[]).every((name) => a?.[name] === b?.[name]);
}

/** Only what differs from `saved`: sending back a value from the model table would pin it for good. */
export function modelChanges(values: FormValues, saved?: SavedModel): UpdateModelRequest {
  const moved = DESTINATIONS.map((field) => [field, values.text(field) ?? null] as const).filter(
    ([field, value]) => value !== (saved?.[field] ?? null),
  );
  const contextTokens = values.number("contextTokens") ?? null;
  const prices = readPrices(values);
  return {
    key: values.text("key") ?? (values.checked("removeKey") ? null : undefined),
    ...Object.fromEntries(CLOUD_CREDENTIALS.map((field) => [field, values.text(field)])),
    ...Object.fromEntries(moved),
    ...(contextTokens !== (saved?.contextTokens ?? null) && { contextTokens }),
    ...(!samePrices(prices, saved?.prices ?? null) && { prices }),
  };
}
