import { once } from "node:events";
import { appendFileSync, copyFileSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import type { IncomingHttpHeaders, OutgoingHttpHeaders } from "node:http";
import { request } from "node:https";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { createPrivateCa } from "@nightjar/testing/network";
import { execa } from "execa";
import { vi } from "vitest";

export const DEPLOY_DIR = join(import.meta.dirname, "../../deploy");
const NAME = "nightjar.example.com";
export const ORIGIN = `https://${NAME}`;

export interface Sent {
  /** The client's address, which may be any of loopback's. */
  from?: string;
  headers?: OutgoingHttpHeaders;
  /** With one, the request is a POST. */
  body?: Buffer | object;
}

export interface Answer {
  status: number;
  headers: IncomingHttpHeaders;
  text: string;
}

export interface Nginx extends AsyncDisposable {
  /** Sends a request under /api/v1, and checks the certificate. */
  send(path: string, sent?: Sent): Promise<Answer>;
}

/** Runs deploy/nginx.conf unchanged. It takes ports 80 and 443 and covers /etc, so it needs namespaces of its own. */
export async function startNginx(folder: string): Promise<Nginx> {
  using ca = createPrivateCa([NAME]);
  const [etc, work] = [join(folder, "etc"), join(folder, "work")];
  for (const path of [join(etc, "nightjar/tls"), work]) mkdirSync(path, { recursive: true });
  writeFileSync(join(etc, "nightjar/tls/fullchain.pem"), ca.server.cert);
  writeFileSync(join(etc, "nightjar/tls/key.pem"), ca.server.key);
  copyFileSync("/etc/hosts", join(etc, "hosts"));
  appendFileSync(join(etc, "hosts"), `\n127.0.0.1 ${NAME}\n`);
  await execa("mount", ["-t", "overlay", "-o", `lowerdir=${etc}:/etc`, "overlay", "/etc"]);

  const temporary = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map(
    (kind) => `${kind}_temp_path ${work}/${kind};`,
  );
  const main = `daemon off; user root; pid ${work}/pid; events {}
    http { access_log off; ${temporary.join(" ")} include ${DEPLOY_DIR}/nginx.conf; }`;
  writeFileSync(join(work, "nginx.conf"), main);
  const nginx = execa("nginx", ["-e", "stderr", "-c", join(work, "nginx.conf")], {
    stderr: "inherit",
    reject: false,
  });
  await vi.waitFor(() => fetch(`http://${NAME}`, { redirect: "manual" }), { timeout: 60_000 });

  const root = readFileSync(ca.caFile);
  return {
    async send(path, { from, headers, body } = {}) {
      const isBytes = Buffer.isBuffer(body);
      const type = body && { "content-type": isBytes ? "application/octet-stream" : "application/json" };
      const options = { method: body ? "POST" : "GET", headers: { ...type, ...headers }, localAddress: from };
      const sending = request(`${ORIGIN}/api/v1${path}`, { ...options, ca: root, agent: false });
      const [reply] = await once(sending.end(isBytes ? body : JSON.stringify(body)), "response");
      return { status: reply.statusCode, headers: reply.headers, text: await text(reply) };
    },
    async [Symbol.asyncDispose]() {
      nginx.kill();
      await nginx;
      await execa("umount", ["--lazy", "/etc"]);
    },
  };
}
