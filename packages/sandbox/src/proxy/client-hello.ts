import { hash } from "node:crypto";
import { isIP } from "node:net";
import type { Duplex } from "node:stream";
import { firstOf, readExactly } from "./streams.ts";

const RECORD_HEADER_BYTES = 5;
const MESSAGE_HEADER_BYTES = 4;
const MAX_HELLO_BYTES = 32 * 1024;
const MAX_HELLO_RECORDS = 1024;
const HANDSHAKE = 22;
const CLIENT_HELLO = 1;
const SERVER_HELLO = 2;
const SERVER_NAME = 0;
/** Where the random of a server's hello lies in its first record. */
const RANDOM = { start: 11, end: 43 };
/** The random by which a server asks for a second hello (RFC 8446, 4.1.3). */
const RETRY_RANDOM = hash("sha256", "HelloRetryRequest", "buffer");
const NOT_A_HELLO = "The TLS handshake does not start with a well-formed hello.";

/** A fatal `access_denied`. */
export const DENIED_ALERT = Buffer.from([21, 3, 3, 0, 2, 2, 49]);

export class HelloError extends Error {}

/** Reads TLS's fields, each led by its length. */
class Fields {
  #rest: Buffer;

  constructor(bytes: Buffer) {
    this.#rest = bytes;
  }

  get isEmpty(): boolean {
    return this.#rest.length === 0;
  }

  take(length: number): Buffer {
    if (length > this.#rest.length) throw new HelloError(NOT_A_HELLO);
    const taken = this.#rest.subarray(0, length);
    this.#rest = this.#rest.subarray(length);
    return taken;
  }

  vector(lengthBytes: 1 | 2): Buffer {
    return this.take(this.take(lengthBytes).readUIntBE(0, lengthBytes));
  }
}

/** Every one, since servers differ in which of several they take. */
function serverNames(hello: Buffer): string[] {
  const fields = new Fields(hello);
  // The version and random, and then the session, the ciphers and the compression methods.
  fields.take(34);
  for (const lengthBytes of [1, 2, 1] as const) fields.vector(lengthBytes);
  const names: string[] = [];
  const extensions = new Fields(fields.isEmpty ? Buffer.alloc(0) : fields.vector(2));
  if (!fields.isEmpty) throw new HelloError(NOT_A_HELLO);
  while (!extensions.isEmpty) {
    const type = extensions.take(2).readUInt16BE();
    const data = new Fields(extensions.vector(2));
    if (type !== SERVER_NAME) continue;
    const list = new Fields(data.vector(2));
    if (!data.isEmpty) throw new HelloError(NOT_A_HELLO);
    while (!list.isEmpty) {
      if (list.take(1)[0] !== 0) throw new HelloError(NOT_A_HELLO);
      names.push(list.vector(2).toString("latin1"));
    }
  }
  return names;
}

function checkNames(names: string[], host: string): void {
  const other = names.find((name) => name.toLowerCase().replace(/\.$/, "") !== host);
  if (other !== undefined) {
    throw new HelloError(`The TLS handshake names ${JSON.stringify(other.slice(0, 255))}, not ${host}.`);
  }
  // No client names an address, and Java names no host of a single label.
  if (names.length === 0 && isIP(host) === 0 && host.includes(".")) {
    throw new HelloError(`The TLS handshake names no host, and must name ${host}.`);
  }
}

/** The records of one whole hello for `host`. Null when the client goes away first. */
export async function readHello(client: Duplex, host: string): Promise<Buffer | null> {
  const records: Buffer[] = [];
  let message = Buffer.alloc(0);
  let wantedBytes = MAX_HELLO_BYTES;
  for (let count = 0; message.length < wantedBytes; count++) {
    const header = await readExactly(client, RECORD_HEADER_BYTES);
    if (header === null) return null;
    const length = header.readUInt16BE(3);
    if (header[0] !== HANDSHAKE || length === 0) throw new HelloError(NOT_A_HELLO);
    const fragment = await readExactly(client, length);
    if (fragment === null) return null;
    records.push(header, fragment);
    message = Buffer.concat([message, fragment]);
    if (message[0] !== CLIENT_HELLO) throw new HelloError(NOT_A_HELLO);
    if (message.length >= MESSAGE_HEADER_BYTES) wantedBytes = MESSAGE_HEADER_BYTES + message.readUIntBE(1, 3);
    if (wantedBytes > MAX_HELLO_BYTES || count >= MAX_HELLO_RECORDS) {
      throw new HelloError(
        `The TLS hello takes more than ${MAX_HELLO_BYTES} bytes or ${MAX_HELLO_RECORDS} records.`,
      );
    }
  }
  // What is left over would be the start of a message that nobody checked.
  if (message.length > wantedBytes) throw new HelloError(NOT_A_HELLO);
  checkNames(serverNames(message.subarray(MESSAGE_HEADER_BYTES)), host);
  return Buffer.concat(records);
}

/**
 * Sends the client's side of a TLS connection on. Until the server has taken a hello, which after a request
 * for another it never visibly does, every handshake record must belong to a hello for `host`.
 */
export async function passTls(client: Duplex, upstream: Duplex, hello: Buffer, host: string): Promise<void> {
  let answer = Buffer.alloc(0);
  const listen = (chunk: Buffer): void => {
    answer = Buffer.concat([answer, chunk]);
    if (answer.length >= RANDOM.end) upstream.off("data", listen);
  };
  upstream.on("data", listen);
  for (let checked: Buffer | null = hello; checked !== null; ) {
    if (!upstream.write(checked)) await firstOf(upstream, "drain");
    const header = await readExactly(client, RECORD_HEADER_BYTES);
    if (header === null) break;
    client.unshift(header);
    if (takesHello(answer)) return void client.pipe(upstream);
    checked =
      header[0] === HANDSHAKE
        ? await readHello(client, host)
        : await readExactly(client, RECORD_HEADER_BYTES + header.readUInt16BE(3));
  }
  upstream.end();
}

function takesHello(answer: Buffer): boolean {
  if (answer.length < RANDOM.end || answer[0] !== HANDSHAKE || answer[5] !== SERVER_HELLO) return false;
  const holdsRandom = RECORD_HEADER_BYTES + answer.readUInt16BE(3) >= RANDOM.end;
  return holdsRandom && !RETRY_RANDOM.equals(answer.subarray(RANDOM.start, RANDOM.end));
}
