import { posix } from "node:path";
import {
  HOME_DIR,
  ImageName,
  INPUT_LIMITS,
  REPORTS_VARIABLE,
  SERVICE_DIR_VARIABLE,
  Variables,
  WORKSPACE_DIR,
} from "@nightjar/protocol";
import { findNodeAtLocation, getNodeValue } from "jsonc-parser";
import { quote } from "shlex";
import { z } from "zod";
import type { DevContainer, DevContainerReading, RepoFiles } from "./contract.ts";
import { ignoredKeys } from "./dev-container-ignored.ts";
import { BrokenFileError, brokenAt, folderOf, inFolder, parseJsonTree, readText } from "./files.ts";

const PATHS = [".devcontainer/devcontainer.json", ".devcontainer.json"];
const NAMED_PATH = /^\.devcontainer\/[^/]+\/devcontainer\.json$/;
const CREATE_COMMANDS = ["onCreateCommand", "updateContentCommand", "postCreateCommand"] as const;
const REFERENCE = /\$\{(\w+)(?::([^:{}]*))?(?::([^{}]*))?\}/g;
const CONTAINER_REFERENCE = /\$\{containerEnv:([A-Za-z_]\w*)(?::([^{}]*))?\}/g;
const FIXED_VALUES = new Map([
  ["localWorkspaceFolder", WORKSPACE_DIR],
  ["containerWorkspaceFolder", WORKSPACE_DIR],
  ["localWorkspaceFolderBasename", posix.basename(WORKSPACE_DIR)],
  ["containerWorkspaceFolderBasename", posix.basename(WORKSPACE_DIR)],
  ["devcontainerId", "nightjar"],
]);

const Text = z.string("must be a string").refine((text) => !text.includes("\0"), "must not hold a NUL");
const Values = z
  .record(
    z.string(),
    z.union([Text, z.number(), z.boolean(), z.null()], "must be a string"),
    "must be an object",
  )
  .nullish();
const OneCommand = z.union([Text, z.array(Text)]).nullish();
const Command = z
  .union(
    [OneCommand, z.record(z.string(), OneCommand)],
    "must be a string, a list of strings or an object of those",
  )
  .optional();
const Build = z.object(
  { dockerfile: Text.nullish(), context: Text.nullish(), target: Text.nullish(), args: Values },
  "must be an object",
);
const File = z.object(
  {
    image: Text.nullish(),
    build: Build.nullish(),
    dockerFile: Text.nullish(),
    context: Text.nullish(),
    containerEnv: Values,
    remoteEnv: Values,
    onCreateCommand: Command,
    updateContentCommand: Command,
    postCreateCommand: Command,
  },
  "must hold an object",
);
type File = z.infer<typeof File>;

interface Context {
  path: string;
  ignored: Set<string>;
  fail(keys: PropertyKey[], cause: string): never;
}

export async function readDevContainer(files: RepoFiles): Promise<DevContainerReading> {
  const usual = PATHS.find((path) => files.ids.has(path));
  const paths = usual ? [usual] : [...files.ids.keys()].filter((path) => NAMED_PATH.test(path)).sort();
  const [path] = paths;
  if (path === undefined) return { ok: true, devContainer: null };
  if (paths.length > 1) {
    // They are often for special cases, so their number must not stop a task.
    const ignored = [`${paths.join(", ")} are all ignored: copy the one to use to ${PATHS[0]}.`];
    return {
      ok: true,
      devContainer: { path, image: null, build: null, variables: {}, setup: null, ignored },
    };
  }
  const text = await readText(files, path);
  if (text === null) return { ok: false, message: `${path} is too large, or hidden by a rule.` };
  try {
    return { ok: true, devContainer: interpret(files, path, text) };
  } catch (error) {
    if (error instanceof BrokenFileError) return { ok: false, message: error.message };
    throw error;
  }
}

function interpret(files: RepoFiles, path: string, text: string): DevContainer {
  const tree = parseJsonTree(path, text);
  const data: unknown = getNodeValue(tree);
  const fail = (keys: PropertyKey[], cause: string): never => {
    const offset = (findNodeAtLocation(tree, keys.map(String)) ?? tree).offset;
    throw brokenAt(path, text, offset, `${keys.join(".") || "the file"} ${cause}`);
  };
  const { data: file, error } = File.safeParse(data);
  if (!file) return fail(error.issues[0]?.path ?? [], error.issues[0]?.message ?? "is not valid");

  const context: Context = { path, ignored: new Set(ignoredKeys(data)), fail };
  const build = readBuild(file, files, context);
  if (build && file.image) context.ignored.add("image is ignored: build is used instead.");
  const image = !build && file.image ? ImageName.safeParse(substitute(file.image, context)) : null;
  if (image?.error) fail(["image"], "is not the name of an image");
  const variables = readVariables(file, context);
  const setup = CREATE_COMMANDS.flatMap((key) => commandLines(file[key], context)).join("\n") || null;
  return { path, image: image?.data ?? null, build, variables, setup, ignored: [...context.ignored] };
}

/** Leaves what it does not know, such as a shell's own `${NAME}`. */
function substitute(text: string, { ignored }: Context): string {
  return text.replace(REFERENCE, (whole, kind: string, name?: string, fallback?: string) => {
    if (!name || !["localEnv", "env"].includes(kind)) return FIXED_VALUES.get(kind) ?? whole;
    if (fallback === undefined)
      ignored.add(
        `${whole} is empty: the worker's variables are never read, so use a variable or secret of the repo.`,
      );
    return fallback ?? "";
  });
}

/** Less those that only `localEnv` would have filled, which must not blank a secret or a default. */
function substituteAll(values: z.infer<typeof Values>, context: Context): [string, string][] {
  return Object.entries(values ?? {}).flatMap(([name, given]): [string, string][] => {
    const value = substitute(String(given), context);
    return given === null || (value === "" && given !== "") ? [] : [[name, value]];
  });
}

function readBuild(file: File, files: RepoFiles, context: Context): DevContainer["build"] {
  const locate = (given: string, keys: string[]): string => {
    const absolute = posix.resolve(WORKSPACE_DIR, folderOf(context.path), substitute(given, context));
    const path = inFolder("", posix.relative(WORKSPACE_DIR, absolute));
    return path.split("/")[0] === ".." ? context.fail(keys, "leads out of the repo") : path;
  };
  const given = file.build?.dockerfile ?? file.dockerFile;
  if (!given) return file.build && !file.image ? context.fail(["build"], "names no dockerfile") : null;
  const keys = file.build?.dockerfile ? ["build", "dockerfile"] : ["dockerFile"];
  const dockerfile = locate(given, keys);
  if (!files.ids.has(dockerfile)) context.fail(keys, `names ${dockerfile}, which is not in the repo`);
  return {
    dockerfile,
    context: file.build?.context
      ? locate(file.build.context, ["build", "context"])
      : locate(file.context ?? ".", ["context"]),
    args: Object.fromEntries(substituteAll(file.build?.args, context)),
    target: substitute(file.build?.target ?? "", context) || null,
  };
}

function readVariables(file: File, context: Context): Variables {
  const variables = new Map<string, string>();
  const ofSandbox = new Map([
    ["PATH", "$PATH"],
    ["HOME", HOME_DIR],
  ]);
  for (const key of ["containerEnv", "remoteEnv"] as const) {
    const known = new Map([...ofSandbox, ...variables]);
    for (const [name, given] of substituteAll(file[key], context)) {
      // What is too long already is refused below, and must not swell first.
      const cut = given.slice(0, INPUT_LIMITS.commandChars + 1);
      const text = name === "PATH" ? cut.replace(/\$\{PATH\}/g, "$PATH") : cut;
      const value = text.replace(
        CONTAINER_REFERENCE,
        // `$PATH` has a meaning in PATH alone.
        (whole, other: string, fallback?: string) =>
          other === "PATH" && name !== "PATH" ? whole : (known.get(other) ?? fallback ?? whole),
      );
      const fault = faultOf(name, cut === given ? value : given, variables);
      if (fault) context.ignored.add(`${key}.${name} is ignored: it ${fault}.`);
      else variables.set(name, value);
    }
  }
  return Object.fromEntries(variables);
}

function faultOf(name: string, value: string, others: Map<string, string>): string | undefined {
  if ([REPORTS_VARIABLE, SERVICE_DIR_VARIABLE].includes(name))
    return "is a variable that the sandbox sets itself";
  if (value.includes("${containerEnv:"))
    return "reads a variable of the image, so set it in the repo's variables";
  if (!others.has(name) && others.size >= INPUT_LIMITS.variables)
    return `is over the limit of ${INPUT_LIMITS.variables} variables`;
  return Variables.safeParse({ [name]: value }).error?.issues[0]?.message;
}

/** Each command is a process of its own, so its `cd` or `exit` does not reach the next. */
function commandLines(command: z.infer<typeof Command>, context: Context): string[] {
  if (!command || command.length === 0) return [];
  if (typeof command === "string") {
    const script = substitute(command, context).replace(CONTAINER_REFERENCE, (_, name, fallback = "") =>
      expansion(name, fallback),
    );
    return [`/bin/sh -c ${quote(script)}`];
  }
  if (!Array.isArray(command)) return Object.values(command).flatMap((one) => commandLines(one, context));
  return [`(exec ${command.map((word) => shellWord(substitute(word, context))).join(" ")})`];
}

function shellWord(word: string): string {
  const [first = "", ...rest] = word.split(CONTAINER_REFERENCE);
  let quoted = quote(first);
  for (let i = 0; i < rest.length; i += 3)
    quoted += `"${expansion(rest[i] ?? "", rest[i + 1] ?? "")}"${quote(rest[i + 2] ?? "")}`;
  return quoted;
}

function expansion(name: string, fallback: string): string {
  return `\${${name}-${fallback.replace(/[$`"\\]/g, "\\$&")}}`;
}
