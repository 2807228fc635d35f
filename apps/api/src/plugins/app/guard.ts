import type { FastifyContextConfig, FastifyReply, FastifyRequest } from "fastify";
import { hostRefusal, originRefusal } from "../../auth/addresses.ts";
import { type Caller, type Right, requireAdmin } from "../../auth/caller.ts";
import { kindInPath, Ownership } from "../../auth/ownership.ts";
import { bearerToken } from "../../auth/tokens.ts";
import type { App, Services } from "../../services.ts";

/** `health` is also spared the Host check. `self` is for the caller's own things, whatever their role. */
type Access = "health" | "public" | "self" | Right | "admin";

declare module "fastify" {
  interface FastifyContextConfig {
    /** By default `read` for a GET, and otherwise `write`. */
    access?: Access;
  }
  interface FastifyRequest {
    /** Set on every route that is not public. */
    caller: Caller;
  }
}

export const PUBLIC = { access: "public" } as const;
export const SELF = { access: "self" } as const;
export const READ = { access: "read" } as const;
export const APPROVE = { access: "approve" } as const;
export const ADMIN = { access: "admin" } as const;

function onlyReads(method: string): boolean {
  return method === "GET" || method === "HEAD";
}

export function accessOf(method: string, config: FastifyContextConfig = {}): Access {
  return config.access ?? (onlyReads(method) ? "read" : "write");
}

function isRight(access: Access): access is Right {
  return access === "read" || access === "write" || access === "approve";
}

/** The path is judged before the body is read, unknown ones too. A list must filter by `teamsOf` itself. */
export function guard(app: App, { settings, store, authenticator }: Services): void {
  const ownership = new Ownership(store);
  app.decorateRequest("caller");

  app.addHook("onRoute", ({ url, method, config }) => {
    if (url.includes("/:") && isRight(accessOf(String(method), config)) && !kindInPath(url))
      throw new Error(`No team is known to own what ${url} names.`);
  });

  app.addHook("onRequest", async (request: FastifyRequest, reply: FastifyReply) => {
    const { headers, method, routeOptions, params } = request;
    const access = request.is404 ? "self" : accessOf(method, routeOptions.config);
    reply.header("cache-control", "no-store");
    if (access === "health") return;
    const refusal = hostRefusal(headers, settings) ?? originRefusal(headers, settings);
    if (refusal) throw refusal;
    if (access === "public") return;
    request.caller = await authenticator.identify({
      token: bearerToken(headers.authorization),
      headers,
      needsOrigin: !onlyReads(method),
      setCookies: (cookies) => reply.header("set-cookie", cookies),
    });
    if (access === "admin") requireAdmin(request.caller, "do this");
    if (isRight(access))
      await ownership.checkPath(
        request.caller,
        access,
        kindInPath(routeOptions.url),
        (params as { id?: string }).id,
      );
  });

  app.addHook("preHandler", async ({ caller, method, routeOptions, body, is404 }) => {
    const access = accessOf(method, routeOptions.config);
    if (!is404 && isRight(access)) await ownership.checkBody(caller, access, body);
  });
}
