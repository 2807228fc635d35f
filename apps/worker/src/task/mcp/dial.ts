import type { Surroundings } from "@nightjar/agent";
import { type Dial, dialRemote, dialStdio, Expander, McpFailure } from "@nightjar/mcp";
import { type McpServerEntry, WORKSPACE_DIR, webAddressProblem } from "@nightjar/protocol";
import type { Destination, Egress } from "@nightjar/sandbox";
import type { OpenMcpCredential } from "@nightjar/store";
import { destinationOf } from "../../outbound.ts";
import { type Fetch, fetchThrough } from "../egress-fetch.ts";
import { folderVariables, variablesIn } from "../repo-programs.ts";

type Stdio = McpServerEntry & { type: "stdio" };
type Remote = Exclude<McpServerEntry, Stdio>;

/** What the present lease lets remote servers use. */
export interface Outlet {
  egress: Egress;
  credentials: OpenMcpCredential[];
}

export interface Dialling {
  dial: Dial;
  warnings: string[];
}

/** Those of the agent's commands, and never the worker's. */
function variablesFor({ source }: McpServerEntry, { variables }: Surroundings): Record<string, string> {
  return { ...variables, ...folderVariables(WORKSPACE_DIR, source) };
}

export function destinationFor(entry: McpServerEntry, around: Surroundings): Destination | undefined {
  const url = entry.type !== "stdio" && URL.parse(new Expander(variablesFor(entry, around)).text(entry.url));
  return (url && destinationOf(url)) || undefined;
}

export async function stdioDialling(entry: Stdio, around: Surroundings): Promise<Dialling> {
  const { sandbox } = around;
  const variables = variablesFor(entry, around);
  const namesVariables = JSON.stringify(entry).includes("${");
  const expander = new Expander(namesVariables ? await variablesIn(sandbox, variables) : {});
  const argv = [entry.command, ...entry.args].map((word) => expander.text(word));
  const env = { ...variables, ...expander.values(entry.env) };
  // Its connection bounds what it prints and how long it takes, a request at a time.
  const forLife = { maxOutputBytes: Number.MAX_SAFE_INTEGER, timeoutMs: Number.MAX_SAFE_INTEGER };
  return {
    dial: dialStdio((streams) => sandbox.spawn({ argv, env, ...forLife, ...streams })),
    warnings: expander.warnings,
  };
}

function credentialsFor(url: string | URL, { credentials }: Outlet): OpenMcpCredential[] {
  return credentials.filter(({ origin }) => origin === new URL(url).origin);
}

function fetchWith(own: Record<string, string>, outlet: () => Outlet): Fetch {
  return async (url, init) => {
    const headers = new Headers(own);
    for (const [name, value] of new Headers(init?.headers)) headers.set(name, value);
    for (const { header, scheme, value } of credentialsFor(url, outlet()))
      headers.set(header, `${scheme} ${value}`);
    return fetchThrough(outlet().egress)(url, { ...init, headers });
  };
}

export function remoteDialling(entry: Remote, around: Surroundings, outlet: () => Outlet): Dialling {
  const expander = new Expander(variablesFor(entry, around));
  const url = expander.text(entry.url);
  const problem = webAddressProblem(url);
  if (problem) throw new McpFailure("refused", [`Its URL ${problem}.`, ...expander.warnings].join(" "));
  const stored = credentialsFor(url, outlet()).map(({ header }) => header);
  const own = Object.entries(entry.headers).filter(([name]) => !stored.includes(name.toLowerCase()));
  const headers = expander.values(Object.fromEntries(own));
  return {
    dial: dialRemote(entry.type, new URL(url), fetchWith(headers, outlet)),
    warnings: expander.warnings,
  };
}
