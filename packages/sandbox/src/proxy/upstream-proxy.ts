import { once } from "node:events";
import { type IncomingMessage, request } from "node:http";
import { BlockList, isIP } from "node:net";
import { unescape as percentDecode } from "node:querystring";
import type { Duplex } from "node:stream";
import type { ServiceSettings } from "@nightjar/protocol";
import { formatDestination, normalizeHost } from "../addresses.ts";
import type { Destination, RouteOptions } from "../contract.ts";
import { messageOf, withDeadline } from "../deadline.ts";
import { addressesOf, dialFirst, startTls } from "./dial.ts";

const CONNECT_TIMEOUT_MS = 30_000;
const LOOPBACK = ["localhost", "127.0.0.0/8", "::1"];
const NEEDS_CREDENTIALS = 407;

type Settings = NonNullable<ServiceSettings["upstreamProxy"]>;

/** The proxy answered, and with a no. */
export class UpstreamRefusal extends Error {
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

/** A company's outbound proxy. Its credentials appear in no message. */
export class UpstreamProxy {
  /** Without the credentials. */
  readonly origin: string;
  /** The value of Proxy-Authorization. */
  readonly authorization: string | undefined;
  readonly #address: Destination;
  readonly #exceptNames: { name: string; port: number | null }[] = [];
  readonly #exceptRanges: string[] = [];
  readonly #exceptAddresses = new BlockList();

  constructor({ url, except }: Settings) {
    const parsed = URL.parse(url);
    const host = normalizeHost(parsed?.hostname ?? "");
    if (!parsed || !host || !["http:", "https:"].includes(parsed.protocol)) {
      throw new Error("NIGHTJAR_UPSTREAM_PROXY must be a URL that starts with http:// or https://.");
    }
    this.origin = parsed.origin;
    this.#address = { host, port: Number(parsed.port || (parsed.protocol === "https:" ? 443 : 80)) };
    const login = Buffer.from(percentDecode(`${parsed.username}:${parsed.password}`)).toString("base64");
    this.authorization = parsed.username || parsed.password ? `Basic ${login}` : undefined;
    for (const entry of [...LOOPBACK, ...except]) this.#except(entry);
  }

  /** The exceptions as curl spells them, which knows no ports. */
  get noProxy(): string {
    const names = this.#exceptNames.map(({ name }) => name);
    return names.includes("*") ? "*" : [...names, ...this.#exceptRanges].join(",");
  }

  /** `addresses` are the host's, where they are known. */
  carries({ host, port }: Destination, addresses: string[] = [host]): boolean {
    const isNamed = this.#exceptNames.some(
      (entry) =>
        (entry.port ?? port) === port &&
        (["*", host].includes(entry.name) || host.endsWith(`.${entry.name}`)),
    );
    const isInRange = (address: string): boolean =>
      this.#exceptAddresses.check(address, isIP(address) === 6 ? "ipv6" : "ipv4");
    return !isNamed && !(addresses.length > 0 && addresses.every(isInRange));
  }

  /** A connection to the proxy itself. */
  async dial(options: RouteOptions, signal?: AbortSignal): Promise<Duplex> {
    const { host, port } = this.#address;
    try {
      const stream = await dialFirst(await addressesOf(host, options, { signal }), port, options, signal);
      return this.origin.startsWith("https:") ? await startTls(stream, host, signal) : stream;
    } catch (error) {
      signal?.throwIfAborted();
      throw new Error(`The upstream proxy ${this.origin} cannot be used: ${messageOf(error)}`);
    }
  }

  /** It asks by name, since that is what such proxies filter by. */
  async tunnel(destination: Destination, options: RouteOptions, signal?: AbortSignal): Promise<Duplex> {
    const stream = await this.dial(options, signal);
    const path = formatDestination(destination);
    const headers = { host: path, ...(this.authorization && { "proxy-authorization": this.authorization }) };
    const asking = request({ createConnection: () => stream, method: "CONNECT", path, headers });
    try {
      const what = `The upstream proxy ${this.origin}`;
      const answer = once(asking.on("error", () => {}).end(), "connect");
      const [reply, , head] = await withDeadline(answer, { ms: CONNECT_TIMEOUT_MS, what, signal });
      const { statusCode = 0 } = reply as IncomingMessage;
      if (statusCode >= 500) throw new Error(`${what} answered ${statusCode}.`);
      if (statusCode < 200 || statusCode >= 300) throw this.refusal(statusCode);
      stream.unshift(head);
      return stream;
    } catch (error) {
      stream.destroy();
      throw error;
    }
  }

  /** The proxy's own words are left out, since its error pages can quote the request. */
  refusal(status: number): UpstreamRefusal {
    const fault = this.authorization ? "does not accept the credentials" : "wants a user and password";
    const what =
      status === NEEDS_CREDENTIALS
        ? `${fault} in NIGHTJAR_UPSTREAM_PROXY (${status})`
        : `does not allow it (${status})`;
    return new UpstreamRefusal(status, `The upstream proxy ${this.origin} ${what}.`);
  }

  #except(entry: string): void {
    const [, address = "", bits] = /^\[?(.*?)\]?(?:\/(\d+))?$/.exec(entry) ?? [];
    const maxBits = isIP(address) === 6 ? 128 : 32;
    if (isIP(address) !== 0 && Number(bits ?? 0) <= maxBits) {
      this.#exceptAddresses.addSubnet(address, Number(bits ?? maxBits), maxBits === 128 ? "ipv6" : "ipv4");
      this.#exceptRanges.push(bits === undefined ? address : `${address}/${bits}`);
      return;
    }
    const [, text = "", port] = /^(?:\*?\.)?(.*?)(?::(\d+))?$/.exec(entry) ?? [];
    const name = text === "*" ? text : normalizeHost(text);
    if (name === null) {
      throw new Error(
        `NIGHTJAR_UPSTREAM_NO_PROXY holds ${JSON.stringify(entry)}, which is no host, domain or address range.`,
      );
    }
    this.#exceptNames.push({ name, port: port === undefined ? null : Number(port) });
  }
}
