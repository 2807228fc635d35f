import { createDecipheriv, createECDH, createPublicKey, hkdfSync, randomBytes, verify } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingHttpHeaders } from "node:http";
import type { AddressInfo } from "node:net";
import { buffer } from "node:stream/consumers";
import type { MailServerRequest, PushTarget } from "@nightjar/protocol";
import { type ParsedMail, simpleParser } from "mailparser";
import { SMTPServer } from "smtp-server";

export interface Mailbox extends AsyncDisposable {
  settings: MailServerRequest;
  /** `recipients` are those of the envelope. */
  mails: (ParsedMail & { recipients: string[] })[];
  /** SMTP codes with which the next recipients are refused. */
  refusals: number[];
}

/** A real SMTP server that wants a password. */
export async function startMailbox(): Promise<Mailbox> {
  const login = { username: "nightjar", password: "the mail server's password" };
  const mails: Mailbox["mails"] = [];
  const refusals: number[] = [];
  const server = new SMTPServer({
    allowInsecureAuth: true,
    disableReverseLookup: true,
    disabledCommands: ["STARTTLS"],
    onAuth({ username, password }, _session, done) {
      const isRight = username === login.username && password === login.password;
      done(isRight ? null : new Error("Wrong password"), { user: username });
    },
    onRcptTo(_address, _session, done) {
      const responseCode = refusals.shift();
      done(responseCode ? Object.assign(new Error("Refused by the test"), { responseCode }) : null);
    },
    async onData(stream, { envelope }, done) {
      mails.push({
        ...(await simpleParser(stream)),
        recipients: envelope.rcptTo.map(({ address }) => address),
      });
      done();
    },
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.server.address() as AddressInfo;
  return {
    settings: { host: "127.0.0.1", port, security: "none", from: "nightjar@example.test", ...login },
    mails,
    refusals,
    [Symbol.asyncDispose]: () => new Promise((resolve) => server.close(resolve)),
  };
}

interface Received {
  path: string;
  headers: IncomingHttpHeaders;
  body: Buffer;
}

export interface Receiver extends AsyncDisposable {
  url: string;
  requests: Received[];
  /** The statuses of the next replies. A redirect leads to `/elsewhere`. */
  statuses: number[];
}

export async function startReceiver(): Promise<Receiver> {
  const requests: Received[] = [];
  const statuses: number[] = [];
  const server = createServer(async (request, response) => {
    requests.push({ path: request.url ?? "", headers: request.headers, body: await buffer(request) });
    response.writeHead(statuses.shift() ?? 201, { location: "/elsewhere", connection: "close" }).end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return { url, requests, statuses, [Symbol.asyncDispose]: () => server[Symbol.asyncDispose]() };
}

export interface Subscription {
  target: PushTarget;
  /** Throws unless `pushKey` signed for the request. */
  read(request: Received, pushKey: string): unknown;
}

function requireSigned({ authorization = "" }: IncomingHttpHeaders, pushKey: string, audience: string): void {
  const [, head, claims = "", signature = ""] =
    /^vapid t=([\w-]+)\.([\w-]+)\.([\w-]+),/.exec(authorization) ?? [];
  const point = Buffer.from(pushKey, "base64url");
  const [x, y] = [point.subarray(1, 33), point.subarray(33)].map((half) => half.toString("base64url"));
  const key = createPublicKey({ format: "jwk", key: { kty: "EC", crv: "P-256", x, y } });
  const signed = Buffer.from(`${head}.${claims}`);
  if (!verify("sha256", signed, { key, dsaEncoding: "ieee-p1363" }, Buffer.from(signature, "base64url")))
    throw new Error("The push is not signed with the service's key.");
  if (JSON.parse(Buffer.from(claims, "base64url").toString()).aud !== audience)
    throw new Error("The push is signed for another push service.");
}

/** A browser's half of web push, as RFC 8291 and RFC 8292 have it, sharing no code with the sender. */
export function subscribe(endpoint: string): Subscription {
  const pair = createECDH("prime256v1");
  const own = pair.generateKeys();
  const auth = randomBytes(16);
  return {
    target: { endpoint, p256dh: own.toString("base64url"), authSecret: auth.toString("base64url") },
    read({ headers, body }, pushKey) {
      requireSigned(headers, pushKey, new URL(endpoint).origin);
      const [salt, theirs, sealed] = [body.subarray(0, 16), body.subarray(21, 86), body.subarray(86)];
      const info = Buffer.concat([Buffer.from("WebPush: info\0"), own, theirs]);
      const shared = Buffer.from(hkdfSync("sha256", pair.computeSecret(theirs), auth, info, 32));
      const derive = (name: string, bytes: number): Buffer =>
        Buffer.from(hkdfSync("sha256", shared, salt, `Content-Encoding: ${name}\0`, bytes));
      const decipher = createDecipheriv("aes-128-gcm", derive("aes128gcm", 16), derive("nonce", 12));
      decipher.setAuthTag(sealed.subarray(-16));
      const padded = Buffer.concat([decipher.update(sealed.subarray(0, -16)), decipher.final()]);
      return JSON.parse(padded.subarray(0, padded.lastIndexOf(2)).toString());
    },
  };
}
