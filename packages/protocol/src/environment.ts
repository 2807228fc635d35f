import { z } from "zod";
import {
  CloudFields,
  type ConnectionField,
  ContextTokens,
  connectionFault,
  type ModelConnection,
  ModelKey,
  ModelName,
  ModelUrl,
} from "./models.ts";

const DAY_SECONDS = 86_400;
const MAX_DAYS = 36_500;
const MAX_MB = 2 ** 30;

function decimal(min: number, max: number): z.ZodType<number, string> {
  const error = `must be a number from ${min} to ${max}`;
  return z
    .string()
    .regex(/^\d*\.?\d+$/, error)
    .transform(Number)
    .pipe(z.number(error).min(min, error).max(max, error));
}

function whole(min: number | null, max: number | null): z.ZodType<number, string> {
  const error = `must be a whole number from ${min} to ${max}`;
  const isInRange = (value: number): boolean => value >= (min ?? 0) && value <= (max ?? Infinity);
  return z.string().regex(/^\d+$/, error).transform(Number).refine(isInRange, error);
}

function secret(minChars: number): z.ZodString {
  return z
    .string()
    .min(minChars, `must be ${minChars} characters or more; \`openssl rand -hex 32\` makes one`)
    .max(1000, "must be at most 1000 characters");
}

function oneOf<const Choice extends string>(...choices: Choice[]): z.ZodType<Choice, string> {
  return z.enum(choices, `must be one of ${choices.join(", ")}`) as z.ZodType<Choice, string>;
}

const Host = z.union(
  [z.ipv4(), z.ipv6(), z.hostname()],
  "must be an IP address or a host name, without a port",
);

const HttpUrl = z.url({ protocol: /^https?$/, error: "must be an http or https URL" });

const PublicUrl = HttpUrl.transform((text) => new URL(text))
  .refine(
    (url) => url.href === `${url.origin}/`,
    "must be only a scheme, a host and a port: Nightjar is served at /",
  )
  .transform((url) => url.origin);

function listOf(item: z.ZodType<string, string>, error: string): z.ZodType<string[], string> {
  return z
    .string()
    .transform((text) =>
      text
        .toLowerCase()
        .split(/[\s,]+/)
        .filter(Boolean),
    )
    .refine((items) => items.every((each) => item.safeParse(each).success), error);
}

/** Over plain HTTP, anyone on the way could answer as the provider. */
const Issuer = HttpUrl.refine(
  (url) => /^https:\/\/|^http:\/\/(localhost|127(\.\d+){3}|\[::1\])(:\d+)?(\/|$)/i.test(url),
  "must be an https URL, unless it is on this machine",
).refine(
  (url) => !/[?#]|\/\.well-known\//.test(url),
  "must be the issuer alone, without /.well-known/, ? or #",
);

const Variables = z.object({
  NIGHTJAR_DATA_DIR: z.string().optional(),
  NIGHTJAR_HOST: Host.default("127.0.0.1"),
  NIGHTJAR_PORT: whole(0, 65_535).default(7470),
  NIGHTJAR_PUBLIC_URL: PublicUrl.optional(),
  NIGHTJAR_SECRET_KEY: secret(16).optional(),
  NIGHTJAR_ADMIN_TOKEN: secret(24)
    .regex(/^[!-~]+$/, "must be one word of printable ASCII")
    .optional(),
  NIGHTJAR_OIDC_ISSUER: Issuer.optional(),
  NIGHTJAR_OIDC_CLIENT_ID: z.string().optional(),
  NIGHTJAR_OIDC_CLIENT_SECRET: z.string().optional(),
  NIGHTJAR_OIDC_NAME: z.string().max(40, "must be at most 40 characters").optional(),
  NIGHTJAR_OIDC_VERIFIED_DOMAINS: listOf(z.hostname(), "must be domains such as example.com").optional(),
  NIGHTJAR_TRUSTED_PROXIES: listOf(
    z.union([z.ipv4(), z.ipv6(), z.cidrv4(), z.cidrv6()]),
    "must be IP addresses, or ranges such as 10.0.0.0/8",
  ).optional(),
  NIGHTJAR_DATABASE_URL: z
    .url({ protocol: /^postgres(ql)?$/, error: "must be a postgresql:// URL" })
    .optional(),
  NIGHTJAR_REDIS_URL: z
    .url({ protocol: /^rediss?$/, error: "must be a redis:// or rediss:// URL" })
    .optional(),
  NIGHTJAR_SANDBOX: oneOf("auto", "docker", "bubblewrap", "microvm").default("auto"),
  NIGHTJAR_SANDBOX_IMAGE: z
    .string()
    .regex(/^\w[\w./:@-]*$/, "is not the name of an image")
    .optional(),
  NIGHTJAR_DOCKER_RUNTIME: z
    .string()
    .regex(/^\w[\w.-]*$/, "is not the name of a runtime")
    .optional(),
  NIGHTJAR_MICROVM_IMAGE: z.string().optional(),
  NIGHTJAR_MICROVM_ACCEL: oneOf("auto", "kvm", "tcg").default("auto"),
  NIGHTJAR_UPSTREAM_PROXY: HttpUrl.optional(),
  NIGHTJAR_UPSTREAM_NO_PROXY: z.string().optional(),
  NIGHTJAR_CA_FILE: z.string().optional(),
  NIGHTJAR_SEARCH: oneOf("searxng", "brave").optional(),
  NIGHTJAR_SEARCH_URL: HttpUrl.optional(),
  NIGHTJAR_SEARCH_KEY: z
    .string()
    .regex(/^[!-~]+$/, "must be one word of printable ASCII")
    .optional(),
  NIGHTJAR_CONCURRENCY: whole(1, 1000).optional(),
  NIGHTJAR_WORKER_NAME: z.string().max(100, "must be at most 100 characters").optional(),
  NIGHTJAR_WORKER_CPUS: decimal(0.1, 1024).optional(),
  NIGHTJAR_WORKER_MEMORY_MB: whole(128, MAX_MB).optional(),
  NIGHTJAR_MODEL: ModelName.optional(),
  NIGHTJAR_MODEL_URL: ModelUrl.optional(),
  NIGHTJAR_MODEL_KEY: ModelKey.optional(),
  NIGHTJAR_MODEL_REGION: CloudFields.shape.region,
  NIGHTJAR_MODEL_ACCESS_KEY_ID: CloudFields.shape.accessKeyId,
  NIGHTJAR_MODEL_SECRET_ACCESS_KEY: CloudFields.shape.secretAccessKey,
  NIGHTJAR_MODEL_SESSION_TOKEN: CloudFields.shape.sessionToken,
  NIGHTJAR_MODEL_PROJECT: CloudFields.shape.project,
  NIGHTJAR_MODEL_LOCATION: CloudFields.shape.location,
  NIGHTJAR_MODEL_SERVICE_ACCOUNT_KEY: CloudFields.shape.serviceAccountKey,
  NIGHTJAR_MODEL_CONTEXT: whole(ContextTokens.minValue, ContextTokens.maxValue).optional(),
  NIGHTJAR_LOCAL_REPOS: z.string().optional(),
  NIGHTJAR_LEASE_SECONDS: whole(1, 3600).default(15),
  NIGHTJAR_PARK_SECONDS: decimal(0, DAY_SECONDS).default(60),
  NIGHTJAR_DRAIN_SECONDS: decimal(0, DAY_SECONDS).default(0),
  NIGHTJAR_WORKSPACE_RETENTION_DAYS: decimal(0, MAX_DAYS).default(7),
  NIGHTJAR_TASK_RETENTION_DAYS: decimal(0, MAX_DAYS)
    .refine((days) => days > 0, "must be above 0; unset it to keep tasks for good")
    .optional(),
  NIGHTJAR_TASK_DISK_MB: whole(1, MAX_MB).default(10_240),
  NIGHTJAR_ENVIRONMENT_DISK_MB: whole(0, MAX_MB).default(20_480),
  NIGHTJAR_SANDBOX_MEMORY_MB: whole(128, MAX_MB).default(4096),
  NIGHTJAR_SANDBOX_CPUS: decimal(0.1, 1024).default(2),
  NIGHTJAR_SANDBOX_PROCESSES: whole(32, 1_000_000).default(1024),
  NIGHTJAR_LOG_LEVEL: oneOf("trace", "debug", "info", "warn", "error", "fatal", "silent").default("info"),
});

export const ENVIRONMENT_NAMES: string[] = Object.keys(Variables.shape);

const MODEL_VARIABLES = {
  url: "NIGHTJAR_MODEL_URL",
  key: "NIGHTJAR_MODEL_KEY",
  region: "NIGHTJAR_MODEL_REGION",
  accessKeyId: "NIGHTJAR_MODEL_ACCESS_KEY_ID",
  secretAccessKey: "NIGHTJAR_MODEL_SECRET_ACCESS_KEY",
  sessionToken: "NIGHTJAR_MODEL_SESSION_TOKEN",
  project: "NIGHTJAR_MODEL_PROJECT",
  location: "NIGHTJAR_MODEL_LOCATION",
  serviceAccountKey: "NIGHTJAR_MODEL_SERVICE_ACCOUNT_KEY",
} as const satisfies Record<ConnectionField, string>;

export function modelOfEnvironment(given: z.infer<typeof Variables>): ModelConnection | null {
  if (given.NIGHTJAR_MODEL === undefined) return null;
  const fields = Object.entries(MODEL_VARIABLES).map(([field, name]) => [field, given[name]]);
  return {
    name: given.NIGHTJAR_MODEL,
    url: null,
    key: null,
    ...Object.fromEntries(fields.filter(([, value]) => value)),
    contextTokens: given.NIGHTJAR_MODEL_CONTEXT ?? null,
    prices: null,
  };
}

/** The `NIGHTJAR_*` variables. No message repeats a value, since many are secrets. */
export const Environment = Variables.superRefine((given, context) => {
  const need = (name: keyof typeof given, reason: string): void => {
    if (given[name] === undefined)
      context.addIssue({ code: "custom", path: [name], message: `is needed ${reason}` });
  };
  if (given.NIGHTJAR_UPSTREAM_NO_PROXY) need("NIGHTJAR_UPSTREAM_PROXY", "with NIGHTJAR_UPSTREAM_NO_PROXY");
  if (given.NIGHTJAR_SEARCH_URL ?? given.NIGHTJAR_SEARCH_KEY) need("NIGHTJAR_SEARCH", "to name the provider");
  if (given.NIGHTJAR_SEARCH === "searxng") need("NIGHTJAR_SEARCH_URL", "for SearXNG");
  if (given.NIGHTJAR_SEARCH === "brave") need("NIGHTJAR_SEARCH_KEY", "for Brave");
  if (Object.entries(given).some(([name, value]) => name.startsWith("NIGHTJAR_OIDC_") && value)) {
    for (const part of ["ISSUER", "CLIENT_ID", "CLIENT_SECRET"] as const)
      need(`NIGHTJAR_OIDC_${part}`, "for single sign-on");
  }
  const model = modelOfEnvironment(given);
  if (!model) {
    const details = [...Object.values(MODEL_VARIABLES), "NIGHTJAR_MODEL_CONTEXT"] as const;
    const stray = details.find((name) => given[name] !== undefined);
    if (stray) need("NIGHTJAR_MODEL", `with ${stray}`);
    return;
  }
  if (!ModelName.safeParse(model.name).success) return;
  const fault = connectionFault(model);
  if (fault) {
    context.addIssue({ code: "custom", path: [MODEL_VARIABLES[fault.field]], message: fault.message });
  } else if (model.name.startsWith("openai-compatible/")) {
    need("NIGHTJAR_MODEL_URL", "for an openai-compatible model");
  } else if (model.url === null && !model.accessKeyId && !model.serviceAccountKey) {
    need("NIGHTJAR_MODEL_KEY", "for this model: a provider's own variable is never read");
  }
});
export type Environment = z.infer<typeof Environment>;
