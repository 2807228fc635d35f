import { posix } from "node:path";
import type { Surroundings } from "@nightjar/agent";
import type { Variables } from "@nightjar/protocol";
import { PLUGINS_DIR, pluginRoot } from "@nightjar/repo-config";
import { type Sandbox, SandboxFileError } from "@nightjar/sandbox";
import type { OpenPlugin } from "@nightjar/store";
import pLimit from "p-limit";
import type { RunContext } from "../context.ts";
import { sayOnce } from "../notices.ts";
import type { TaskGit } from "../task-git.ts";
import { agentConfigOf } from "./load.ts";

const WRITES_AT_ONCE = 8;

/** By the lease's own list, since a parked sandbox can outlive a change of plugins. */
const installed = new WeakMap<Sandbox, { plugins: OpenPlugin[]; done: Promise<void> }>();

async function runProgram(sandbox: Sandbox, argv: string[]): Promise<void> {
  const { exitCode, stderr } = await sandbox.exec({ argv, maxOutputBytes: 4096, timeoutMs: 60_000 });
  if (exitCode !== 0) throw new SandboxFileError("EIO", stderr.trim() || `${argv[0]} failed.`);
}

async function install(sandbox: Sandbox, plugin: OpenPlugin): Promise<void> {
  const root = pluginRoot(plugin.name);
  // Written last. The count changes when a Read deny comes to cover one of the files.
  const marker = posix.join(root, `.installed-${plugin.id}-${plugin.files.length}`);
  if ((await sandbox.stat(marker)).type === "file") return;
  await runProgram(sandbox, ["rm", "-rf", root]);
  await runProgram(sandbox, ["mkdir", "-p", `${root}.data`]);
  const files = await plugin.read(plugin.files.map(({ path }) => path));
  await pLimit(WRITES_AT_ONCE).map(files, ([path, bytes]) => sandbox.writeFile(`${root}/${path}`, bytes));
  const programs = plugin.files
    .filter(({ isExecutable }) => isExecutable)
    .map(({ path }) => `${root}/${path}`);
  if (programs.length > 0) await runProgram(sandbox, ["chmod", "+x", ...programs]);
  await sandbox.writeFile(marker, new Uint8Array());
}

async function installAll({ journal }: RunContext, sandbox: Sandbox, plugins: OpenPlugin[]): Promise<void> {
  for (const plugin of plugins) {
    await install(sandbox, plugin).catch((error: unknown) => {
      if (!(error instanceof SandboxFileError)) throw error;
      const message = `The plugin ${plugin.name} could not be put in ${PLUGINS_DIR}. ${error.message}`;
      return sayOnce(journal, "warning", [message]);
    });
  }
}

/** Puts the enabled plugins' files on the task's disk, outside the workspace and its checkpoints. */
export async function installPlugins(run: RunContext, git: TaskGit, sandbox: Sandbox): Promise<void> {
  const { plugins } = await agentConfigOf(run, git);
  const known = installed.get(sandbox);
  if (known?.plugins === plugins) return known.done;
  const done = installAll(run, sandbox, plugins);
  installed.set(sandbox, { plugins, done });
  return done;
}

/** Plugins' programs come last, so that none can stand in for a program that a rule allows. */
export async function pathWith(folders: string[], { sandbox, variables }: Surroundings): Promise<Variables> {
  if (folders.length === 0) return {};
  const argv = ["bash", "--norc", "-c", 'printf %s "$PATH"'];
  const own =
    variables.PATH ??
    (await sandbox.exec({ argv, maxOutputBytes: 64 * 1024, timeoutMs: 60_000 })).stdout.toString();
  return { PATH: [...new Set([...own.split(":"), ...folders])].join(":") };
}
