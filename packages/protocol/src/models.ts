import { z } from "zod";
import { INPUT_LIMITS } from "./limits.ts";
import { TeamIds } from "./people/people.ts";
import { Id, PageQuery, storableText, Time } from "./primitives.ts";

export const PROVIDERS = [
  "anthropic",
  "openai",
  "openai-compatible",
  "bedrock",
  "vertex",
  "google",
  "azure",
] as const;
export type Provider = (typeof PROVIDERS)[number];

export const ModelName = storableText(200)
  .trim()
  .regex(
    new RegExp(`^(${PROVIDERS.join("|")})/\\S+$`),
    `must be PROVIDER/ID, with one of ${PROVIDERS.join(", ")}`,
  );

/** A saved URL is shown to everyone, so it may have no part that could hold a key. */
export const ModelUrl = storableText(INPUT_LIMITS.urlChars)
  .trim()
  .regex(/^https?:\/\/[^\s/\\][^\s\\]*$/, { error: "must be an http or https URL", abort: true })
  .refine((url) => URL.canParse(url) && !/\p{Cc}/u.test(url), "must be an http or https URL")
  .refine(
    (url) => !/^[^/]*\/\/[^/]*@|[?#]/.test(url),
    "must not hold a user name, a password, ? or #: give the key separately",
  );

export const ModelKey = z
  .string()
  .trim()
  .max(INPUT_LIMITS.secretChars)
  .regex(/^[!-~]+$/, "must be one word of printable ASCII");

/** It becomes part of a host's name, so it has no dot or slash. */
function place(examples: string): z.ZodString {
  return z
    .string()
    .trim()
    .max(40)
    .regex(/^[a-z]+(-[a-z\d]+)*$/, `must be a name such as ${examples}`);
}

/** All that is read from a key file. Google's other kinds of file name programs, paths and URLs to use. */
const ServiceAccount = z.object({
  type: z.literal("service_account"),
  client_email: z.string().regex(/^[^\s@]+@[^\s@]+$/),
  private_key: z.string().startsWith("-----BEGIN PRIVATE KEY-----"),
  private_key_id: z.string().optional(),
});
export type ServiceAccount = z.infer<typeof ServiceAccount>;

export function readServiceAccount(keyFile: string): ServiceAccount | undefined {
  try {
    return ServiceAccount.parse(JSON.parse(keyFile));
  } catch {
    // The parser's message would quote the key.
    return undefined;
  }
}

/** What Bedrock and Vertex need besides a URL and a key. */
export const CloudFields = z.object({
  region: place("us-east-1").nullish(),
  accessKeyId: z
    .string()
    .trim()
    .regex(/^\w{16,128}$/, "must be 16 to 128 letters and digits")
    .nullish(),
  secretAccessKey: ModelKey.nullish(),
  sessionToken: ModelKey.nullish(),
  project: z
    .string()
    .trim()
    .max(100)
    .regex(
      /^([a-z][a-z\d.-]*:)?[a-z\d][a-z\d-]*$/,
      "must be a project's ID or number, such as my-project-123",
    )
    .nullish(),
  location: place("global or us-east5").nullish(),
  serviceAccountKey: z
    .string()
    .max(INPUT_LIMITS.secretChars)
    .refine(
      (keyFile) => readServiceAccount(keyFile) !== undefined,
      'must be the JSON of a service account\'s key, with "type": "service_account", client_email and private_key',
    )
    .nullish(),
});
export type CloudFields = z.infer<typeof CloudFields>;

export const ContextTokens = z.int().min(1024).max(100_000_000);

const price = z.number().min(0).max(100_000);
/** US dollars per million tokens. */
export const Prices = z.strictObject({ input: price, output: price, cacheRead: price, cacheWrite: price });
export type Prices = z.infer<typeof Prices>;

export const UpdateModelRequest = z.strictObject({
  url: ModelUrl.nullable().optional(),
  key: ModelKey.nullable().optional(),
  ...CloudFields.shape,
  contextTokens: ContextTokens.nullable().optional(),
  prices: Prices.nullable().optional(),
  isDefault: z.boolean().optional(),
  /** Takes over while a task's own model is down. */
  isFallback: z.boolean().optional(),
  /** The teams that may use it. Null is every team, later ones too. */
  teamIds: TeamIds.nullable().optional(),
});
export type UpdateModelRequest = z.infer<typeof UpdateModelRequest>;

export const CreateModelRequest = UpdateModelRequest.extend({ name: ModelName });
export type CreateModelRequest = z.infer<typeof CreateModelRequest>;

export const SavedModel = z.object({
  id: Id,
  name: z.string(),
  url: z.string().nullable(),
  region: z.string().nullable(),
  project: z.string().nullable(),
  location: z.string().nullable(),
  /** Whether credentials of any kind are saved. */
  hasKey: z.boolean(),
  /** The value in force: the saved one, else the model table's, else a cautious default. */
  contextTokens: z.int(),
  prices: Prices.nullable(),
  isDefault: z.boolean(),
  isFallback: z.boolean(),
  /** Null is every team. Only an admin is told of teams that are not their own. */
  teamIds: z.array(Id).nullable(),
  /** Set by `NIGHTJAR_MODEL`, which rewrites its URL and key at each start. */
  fromEnvironment: z.boolean(),
  createdAt: Time,
});
export type SavedModel = z.infer<typeof SavedModel>;

/** With a team, only the models that it may use, and `isDefault` marks the one that its tasks get. */
export const ModelQuery = PageQuery.extend({ teamId: Id.optional() });
export type ModelQuery = z.infer<typeof ModelQuery>;

/** All that is needed to call a model. It holds the key, so it never leaves the server. */
export interface ModelConnection extends CloudFields {
  name: string;
  url: string | null;
  key: string | null;
  contextTokens: number | null;
  prices: Prices | null;
}

/** Where a model's credentials are sent. */
export const DESTINATION_FIELDS = ["url", "region", "project", "location"] as const;
export const CREDENTIAL_FIELDS = [
  "key",
  "accessKeyId",
  "secretAccessKey",
  "sessionToken",
  "serviceAccountKey",
] as const;
export type ConnectionField = (typeof DESTINATION_FIELDS)[number] | (typeof CREDENTIAL_FIELDS)[number];

export interface ConnectionFault {
  field: ConnectionField;
  message: string;
}

type GivenConnection = Pick<ModelConnection, "name"> & Partial<Pick<ModelConnection, ConnectionField>>;

/** Every provider may have a `url` too. */
const PROVIDER_FIELDS: Record<Provider, { needs: ConnectionField[]; takes: ConnectionField[] }> = {
  anthropic: { needs: [], takes: ["key"] },
  openai: { needs: [], takes: ["key"] },
  "openai-compatible": { needs: [], takes: ["key"] },
  bedrock: { needs: ["region"], takes: ["key", "accessKeyId", "secretAccessKey", "sessionToken"] },
  vertex: { needs: ["project", "location", "serviceAccountKey"], takes: [] },
  google: { needs: ["key"], takes: [] },
  azure: { needs: ["url", "key"], takes: [] },
};

/** `name` has passed the `ModelName` schema. The id may hold slashes of its own. */
export function splitModelName(name: string): { provider: Provider; modelId: string } {
  const slash = name.indexOf("/");
  return { provider: name.slice(0, slash) as Provider, modelId: name.slice(slash + 1) };
}

function bedrockFault({
  key,
  accessKeyId,
  secretAccessKey,
  sessionToken,
}: GivenConnection): ConnectionFault | undefined {
  if (!(accessKeyId || secretAccessKey || sessionToken))
    return key
      ? undefined
      : { field: "key", message: "is needed for bedrock models, unless an access key is given" };
  if (key) return { field: "key", message: "cannot go with an access key: give one or the other" };
  if (accessKeyId && secretAccessKey) return undefined;
  return {
    field: accessKeyId ? "secretAccessKey" : "accessKeyId",
    message: "is needed to complete the access key",
  };
}

/** The first field that the provider lacks or has no use for. Nothing is ever filled in from elsewhere. */
export function connectionFault(given: GivenConnection): ConnectionFault | undefined {
  const { provider } = splitModelName(given.name);
  const { needs, takes } = PROVIDER_FIELDS[provider];
  const stray = [...DESTINATION_FIELDS, ...CREDENTIAL_FIELDS].find(
    (field) => given[field] && !["url", ...needs, ...takes].includes(field),
  );
  if (stray) return { field: stray, message: `is not for ${provider} models` };
  const missing = needs.find((field) => !given[field]);
  if (missing) return { field: missing, message: `is needed for ${provider} models` };
  if (provider === "azure" && /\/deployments\/|\/responses\/?$/.test(given.url ?? ""))
    return { field: "url", message: "must be the resource's own, such as https://NAME.openai.azure.com" };
  return provider === "bedrock" ? bedrockFault(given) : undefined;
}
