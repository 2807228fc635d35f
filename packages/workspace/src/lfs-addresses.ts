import type { Destination, RouteOptions } from "@nightjar/sandbox/contract";
import { GitError } from "./contract.ts";
import { readable } from "./git.ts";
import { kindOf, sshAddressOf } from "./remote-url.ts";

const SSH_PORT = 22;

function destinationOf({ hostname, port, protocol }: URL): Destination {
  return { host: hostname, port: Number(port || (protocol === "https:" ? 443 : 80)) };
}

/** Keeps an LFS server from sending the worker where the repo's own URL would not lead it. */
export class LfsAddresses {
  private readonly route: RouteOptions;
  private readonly remote: Destination;
  private readonly ownOrigin: string | null = null;
  private readonly verdicts = new Map<string, Promise<boolean>>();

  constructor(remoteUrl: string, route: RouteOptions) {
    this.route = route;
    if (kindOf(remoteUrl) === "http") {
      this.remote = destinationOf(new URL(remoteUrl));
      this.ownOrigin = new URL(remoteUrl).origin;
    } else {
      const { login, port } = sshAddressOf(remoteUrl);
      this.remote = { host: login.replace(/^.*@/, ""), port: Number(port || SSH_PORT) };
    }
  }

  /** `from` is the address that named `target`. */
  async check(from: URL, target: URL): Promise<void> {
    if (target.protocol !== "https:" && (from.protocol === "https:" || target.protocol !== "http:"))
      throw new GitError("rejected", "The LFS server names an address that is not encrypted.");
    if (target.origin === this.ownOrigin) return;
    if ((await this.isPrivate(destinationOf(target))) && !(await this.isPrivate(this.remote))) {
      throw new GitError(
        "rejected",
        `The LFS server names a private address, ${readable(target.host)}, though the repo's own is public.`,
      );
    }
  }

  private isPrivate(destination: Destination): Promise<boolean> {
    const key = `${destination.host} ${destination.port}`;
    // Loaded late: the API uses this package too, and has no need of the sandbox's drivers.
    const verdict =
      this.verdicts.get(key) ??
      import("@nightjar/sandbox").then(({ resolvesToPrivate }) => resolvesToPrivate(destination, this.route));
    this.verdicts.set(key, verdict);
    return verdict;
  }
}
