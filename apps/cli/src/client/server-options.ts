import type { Command } from "commander";

/** Read by the commands that call a server. They are not the service's settings. */
export const CLIENT_VARIABLES: string[] = ["NIGHTJAR_URL", "NIGHTJAR_TOKEN"];

export interface ServerOptions {
  url?: string;
  token?: string;
}

export function withServerOptions(command: Command): Command {
  return command
    .option("--url <url>", "the server (default: NIGHTJAR_URL, else the latest login)")
    .option("--token <token>", "an API token (default: NIGHTJAR_TOKEN, else the login for that server)");
}
