import { spawn } from "node:child_process";
import { generateKeyPairSync } from "node:crypto";
import { once } from "node:events";
import type { AddressInfo } from "node:net";
import ssh2, { type AuthContext, type Connection, type ServerChannel } from "ssh2";
import { FIXTURE_GIT_ENV, type FixtureRepo } from "./git-fixtures.ts";

export interface GitSshServer {
  url: string;
  port: number;
  close(): Promise<void>;
}

/** The answer to `git-lfs-authenticate`. */
interface LfsEndpoint {
  href: string;
  header: Record<string, string>;
}

function holdsKey(login: AuthContext, publicKey: string): boolean {
  const key = ssh2.utils.parseKey(publicKey);
  if (key instanceof Error) throw key;
  if (login.method !== "publickey" || !login.key.data.equals(key.getPublicSSH())) return false;
  // A client first asks, with no signature, whether the key would do.
  return !login.signature || !login.blob || key.verify(login.blob, login.signature, login.hashAlgo) === true;
}

function runService(repo: FixtureRepo, command: string, channel: ServerChannel, lfs?: LfsEndpoint): void {
  if (/^git-lfs-authenticate \/repo\.git (download|upload)$/.test(command)) {
    channel.write(JSON.stringify(lfs ?? {}));
    channel.exit(lfs ? 0 : 1);
    channel.end();
    return;
  }
  const service = command.startsWith("git-receive-pack ") ? "receive-pack" : "upload-pack";
  const git = spawn("git", [service, repo.path], { env: FIXTURE_GIT_ENV, stdio: ["pipe", "pipe", "ignore"] });
  channel.pipe(git.stdin.on("error", () => {}));
  git.stdout.pipe(channel, { end: false });
  git.on("close", (code) => {
    channel.exit(code ?? 1);
    channel.end();
  });
}

/** Serves one repo over SSH on loopback, to the holder of one key. Each server has a new host key. */
export async function startGitSshServer(
  repo: FixtureRepo,
  { publicKey, port = 0, lfs }: { publicKey: string; port?: number; lfs?: LfsEndpoint },
): Promise<GitSshServer> {
  const { privateKey } = generateKeyPairSync("ec", { namedCurve: "prime256v1" });
  const clients: Connection[] = [];
  const server = new ssh2.Server(
    { hostKeys: [privateKey.export({ type: "sec1", format: "pem" })] },
    (client) => {
      clients.push(client);
      client.on("error", () => {});
      client.on("authentication", (login) =>
        holdsKey(login, publicKey) ? login.accept() : login.reject(["publickey"]),
      );
      client.on("session", (accept) =>
        accept().on("exec", (run, _, { command }) => runService(repo, command, run(), lfs)),
      );
    },
  );
  await once(server.listen(port, "127.0.0.1"), "listening");
  const address = server.address() as AddressInfo;
  return {
    url: `ssh://git@127.0.0.1:${address.port}/repo.git`,
    port: address.port,
    async close() {
      for (const client of clients) client.end();
      await new Promise((resolve) => server.close(resolve));
    },
  };
}
