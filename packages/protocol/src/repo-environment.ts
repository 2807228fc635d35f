import { z } from "zod";
import { INPUT_LIMITS } from "./limits.ts";
import { requiredText, storableText } from "./primitives.ts";
import { SecretName } from "./secrets.ts";

/** A check that writes JUnit XML files into the folder that this variable names is reported test by test. */
export const REPORTS_VARIABLE = "NIGHTJAR_REPORTS";
/** Names an empty folder of a service's own. */
export const SERVICE_DIR_VARIABLE = "SERVICE_DIR";
export const DEFAULT_READY_SECONDS = 60;

const Command = requiredText(INPUT_LIMITS.commandChars);

export const ImageName = z
  .string()
  .trim()
  .max(500)
  .regex(/^\w[\w./:@-]*$/, "is not the name of an image");

/** As Docker reads a name: a first part with a dot, a port or a capital is a host. "" is its default registry. */
export function registryOf(image: string): string {
  const first = /^([^/]*)\//.exec(image)?.[1] ?? "";
  return /[.:A-Z]|^localhost$/.test(first) ? first.toLowerCase() : "";
}

export const ImageLogin = z.strictObject({
  username: requiredText(INPUT_LIMITS.nameChars).trim(),
  password: requiredText(INPUT_LIMITS.secretChars).trim(),
});
export type ImageLogin = z.infer<typeof ImageLogin>;

/** `PATH` may be set too, and in it `$PATH` stands for the sandbox's own. */
export const Variables = z
  .record(z.string(), storableText(INPUT_LIMITS.commandChars))
  .superRefine((variables, context) => {
    const names = Object.keys(variables);
    if (names.length > INPUT_LIMITS.variables)
      context.addIssue({ code: "custom", message: `must be at most ${INPUT_LIMITS.variables}` });
    for (const name of names.filter((other) => other !== "PATH")) {
      const message = SecretName.safeParse(name).error?.issues[0]?.message;
      if (message) context.addIssue({ code: "custom", path: [name], message });
    }
  });
export type Variables = z.infer<typeof Variables>;

export const Service = z.strictObject({
  name: z.string().regex(/^[a-z][a-z0-9-]{0,39}$/, "must be lower-case letters, digits and hyphens"),
  /** Stays in the foreground, and listens on the sandbox's loopback. */
  command: Command,
  /** Run again and again until it succeeds. */
  ready: Command,
  readySeconds: z.int().min(1).max(600).optional(),
  /** Every command gets these, as the repo's own. */
  variables: Variables.optional(),
});
export type Service = z.infer<typeof Service>;

export const Services = z
  .array(Service)
  .max(INPUT_LIMITS.services)
  .refine((all) => new Set(all.map(({ name }) => name)).size === all.length, "must differ in their names");

/** What a repo's sandboxes are made of, besides its setup command. */
export const RepoEnvironment = z.object({
  /** Null is the dev container's, or else the worker's. */
  image: ImageName.nullable(),
  /** Whether the default branch's dev container file is honoured. */
  devcontainer: z.boolean(),
  /** Whether setup may become root with `sudo`, under Docker. */
  sudo: z.boolean(),
  /** Patterns of more files whose change calls for setup to run again. */
  setupInputs: z.array(requiredText(INPUT_LIMITS.ruleChars).trim()).max(INPUT_LIMITS.setupInputs),
  variables: Variables,
  services: Services,
  /** Null is the worker's default. */
  cpus: z.number().min(0.1).max(1024).nullable(),
  memoryMb: z
    .int()
    .min(128)
    .max(2 ** 30)
    .nullable(),
});
export type RepoEnvironment = z.infer<typeof RepoEnvironment>;

/** What the default branch's files suggest. Nothing is saved until a person confirms it. */
export const Proposal = z.object({
  setup: z.string().nullable(),
  checks: z.array(z.string()),
  ...RepoEnvironment.pick({ image: true, sudo: true, variables: true, services: true }).shape,
  /** What was recognised, such as pnpm, and in which file. */
  found: z.array(z.object({ tool: z.string(), path: z.string() })),
  /** What a person should know: what is ignored or unsupported, and the way round it. */
  notes: z.array(z.string()),
});
export type Proposal = z.infer<typeof Proposal>;

/** From a check's JUnit reports. `failures` may be only the first of `failed`. */
export const TestCounts = z.object({
  passed: z.int(),
  failed: z.int(),
  skipped: z.int(),
  failures: z.array(z.string()),
});
export type TestCounts = z.infer<typeof TestCounts>;
