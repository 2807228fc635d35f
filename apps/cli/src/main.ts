#!/usr/bin/env node
import { enableCompileCache } from "node:module";
import { join, resolve } from "node:path";
import { Command } from "commander";
import { addAcpCommands } from "./acp/commands.ts";
import type { ImageSources } from "./build-microvm.ts";
import { addClientCommands } from "./client/commands.ts";
import { addEvalCommands } from "./eval/commands.ts";
import type { ServeOptions } from "./serve.ts";
import { USER_FOLDERS, VERSION } from "./settings.ts";
import { settingsFor } from "./settings-for.ts";
import { drainOutput, watchForStop } from "./stopping.ts";
import { messageOf, tell } from "./terminal.ts";
import { keepMemoryLow } from "./v8-flags.ts";

const signal = watchForStop();
// Not in Node's default place under /tmp, where another user could put code.
enableCompileCache(join(USER_FOLDERS.cache, "compiled"));

async function runService(command: ServeOptions["command"], localModel?: string | true): Promise<void> {
  const settings = settingsFor(command);
  keepMemoryLow();
  const { serve } = await import("./serve.ts");
  await serve({ command, localModel, settings, signal });
}

const program = new Command("nightjar")
  .description("A self-hosted service for background coding agents")
  .version(VERSION)
  .showHelpAfterError()
  .addHelpText(
    "after",
    "\nEach command's --help has its options, and docs/cli.md has more.\nSettings are NIGHTJAR_* variables, which docs/running.md lists.",
  );

program.commandsGroup("Work with tasks:");
addClientCommands(program, signal);
addAcpCommands(program, signal);

program.commandsGroup("Run the service:");
program
  .command("up")
  .description("run the database, the API and a worker")
  .option("--local-model [choice]", "download and serve a small open model, which needs no key")
  .action(({ localModel }: Pick<ServeOptions, "localModel">) => runService("up", localModel));

program
  .command("api")
  .description("run only the API and the web app")
  .action(() => runService("api"));

program
  .command("worker")
  .description("run only a worker")
  .action(() => runService("worker"));

program
  .command("doctor")
  .description("start a sandbox on each driver, and say how to fix what fails")
  .action(async () => (await import("./doctor.ts")).doctor(settingsFor("doctor"), signal));

program
  .command("build-microvm")
  .description("build the kernel and root filesystem that the microvm driver boots")
  .option("--rootfs <path>", "a folder or a tar file (default: the sandbox's Docker image)")
  .option(
    "--kernel <path>",
    "a kernel's .deb file, or a folder with boot and lib/modules (default: Debian's cloud kernel)",
  )
  .action(async (sources: ImageSources) =>
    (await import("./build-microvm.ts")).buildMicrovm(sources, settingsFor("build-microvm"), signal),
  );

program
  .command("backup")
  .description("save the database and the secret key")
  .argument("<file>", "a new file")
  .action(async (file: string) =>
    (await import("./backup.ts")).backup(resolve(file), settingsFor("backup"), signal),
  );

program
  .command("restore")
  .description("load a backup into an empty data folder or database")
  .argument("<file>", "a file that `backup` wrote")
  .action(async (file: string) =>
    (await import("./restore.ts")).restore(resolve(file), settingsFor("restore"), signal),
  );

program
  .command("reset-password")
  .description("print a new password for an account, and end its sessions")
  .argument("<email>", "the account's email")
  .action(async (email: string) =>
    (await import("./reset-password.ts")).resetPassword(email, settingsFor("reset-password"), signal),
  );

program.commandsGroup("More:").helpCommand(true);
addEvalCommands(program, signal);

try {
  await program.parseAsync();
} catch (error) {
  tell(messageOf(error));
  process.exitCode = 1;
}
await drainOutput(signal);
// A part that did not stop in its time must not keep the process alive.
process.exit();
