import type { Command } from "commander";
import { perform } from "../client/define.ts";
import { withServerOptions } from "../client/server-options.ts";
import type { AcpOptions } from "./agent.ts";

export function addAcpCommands(program: Command, signal: AbortSignal): void {
  withServerOptions(program.command("acp"))
    .description("serve an editor over the Agent Client Protocol, on stdin and stdout")
    .option("--repo <repo>", "a repo's id, name or URL (default: that of the editor's folder)")
    .option("--base <branch>", "the branch that tasks start from (default: the checkout's, if it is pushed)")
    .option("--changes", "start each task with your uncommitted and unpushed work")
    .option("--model <model>", "the model of new tasks")
    .option("--login", "log in and exit, as an editor asks for")
    .addHelpText("after", "\nAn editor starts this command itself. docs/editors.md has the settings.")
    .action(async (options: AcpOptions & { login?: boolean }) =>
      options.login
        ? perform(async () => (await import("../client/login.ts")).login(options, signal), signal)
        : (await import("./agent.ts")).serveEditor(options, signal),
    );
}
