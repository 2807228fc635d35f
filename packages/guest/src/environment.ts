import { existsSync } from "node:fs";
import { mkdir, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { writeTrust } from "./trust.ts";
import type { Configuration } from "./wire.ts";

const GIT_CONFIG = `[user]
\tname = Nightjar
\temail = nightjar@localhost
[init]
\tdefaultBranch = main
`;

const NO_SSH = "This sandbox has no SSH: only HTTP and HTTPS leave it. Use the remote's https:// URL.";

const NON_INTERACTIVE = {
  TERM: "dumb",
  PAGER: "cat",
  GIT_PAGER: "cat",
  MANPAGER: "cat",
  EDITOR: "true",
  VISUAL: "true",
  GIT_EDITOR: "true",
  GIT_TERMINAL_PROMPT: "0",
  GIT_SSH_COMMAND: `echo "${NO_SSH}" >&2; false`,
  // Without it, git fails on a URL's port before it has run the command.
  GIT_SSH_VARIANT: "ssh",
  DEBIAN_FRONTEND: "noninteractive",
  PYTHONUNBUFFERED: "1",
  // An update check would come up as a refused host that nobody asked for.
  npm_config_update_notifier: "false",
  PIP_DISABLE_PIP_VERSION_CHECK: "1",
};

interface Environment {
  workspaceDir: string;
  stateDir: string;
  variables: NodeJS.ProcessEnv;
}

let current: Environment | undefined;

/** Where and with what variables every command runs. */
export function environment(): Environment {
  if (current === undefined) throw new Error("The guest is not configured yet.");
  return current;
}

/** What an earlier command did to the disk, such as filling it, must not keep the sandbox from starting. */
async function offer(path: string, text: string): Promise<void> {
  if (existsSync(path)) return;
  await mkdir(dirname(path), { recursive: true })
    .then(() => writeFile(path, text))
    .catch(() => {});
}

export async function configure(configuration: Configuration, proxy: URL): Promise<void> {
  const { workspaceDir, homeDir, stateDir } = configuration;
  // Left to itself, pnpm puts its store in the workspace when the home folder is another mount.
  const pnpmStore = join(homeDir, ".local/share/pnpm/store");
  await offer(join(homeDir, ".gitconfig"), GIT_CONFIG);
  await offer(join(homeDir, ".config/pnpm/rc"), `store-dir=${pnpmStore}\n`);
  const trust = await writeTrust(configuration);
  const variables = {
    LANG: "C.UTF-8",
    // From version 11 on, pnpm does not read its rc file.
    pnpm_config_store_dir: pnpmStore,
    // The driver has already cut these down to its allowlist, or to the image's own.
    ...process.env,
    HOME: homeDir,
    USER: "agent",
    LOGNAME: "agent",
    SHELL: "/bin/bash",
    ...NON_INTERACTIVE,
    ...proxyVariables(proxy),
    ...trust.variables,
    JAVA_TOOL_OPTIONS: [process.env.JAVA_TOOL_OPTIONS ?? [], javaProxyOptions(proxy), trust.javaOptions]
      .flat()
      .join(" "),
  };
  current = { workspaceDir, stateDir, variables };
}

/** Loopback is not exempt: a port there may be the worker's, and only the proxy can tell. */
function proxyVariables({ origin }: URL): NodeJS.ProcessEnv {
  return {
    HTTP_PROXY: origin,
    http_proxy: origin,
    HTTPS_PROXY: origin,
    https_proxy: origin,
    NO_PROXY: undefined,
    no_proxy: undefined,
    NODE_USE_ENV_PROXY: "1",
    // Yarn 2 and later read none of the above.
    YARN_HTTP_PROXY: origin,
    YARN_HTTPS_PROXY: origin,
  };
}

function javaProxyOptions({ hostname, port }: URL): string[] {
  return [
    ...["http", "https"].map((scheme) => `-D${scheme}.proxyHost=${hostname} -D${scheme}.proxyPort=${port}`),
    "-Dhttp.nonProxyHosts=",
    "-Daether.connector.http.useSystemProperties=true",
  ];
}
