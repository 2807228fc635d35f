import type { FastifyContextConfig, FastifyReply, FastifyRequest } from "fastify";
import { hostRefusal, originRefusal } from "../../auth/addresses.ts";
import { type Caller, type Right, requireAdmin } from "../../auth/caller.ts";
import { kindInPath, Ownership } from "../../auth/ownership.ts";
import { requirePerson } from "../../auth/token-caller.ts";
import { bearerToken } from "../../auth/tokens.ts";
import type { App, Services } from "../../services.ts";

/** `health` is also spared the Host check. `self` is for the caller's own things, whatever their role. */
type Access = "health" | "public" | "self" | Right | "admin";

declare module "fastify" {
  interface FastifyContextConfig {
    /** By default `read` for a GET, and otherwise `write`. */
    access?: Access;
    /** The route has a result for each thing that its body names, and checks each one's team itself. */
    checksEachItself?: boolean;
    /** What it changes shapes everyone's later tasks, so a service token needs the scope `admin`. */
    needsPerson?: boolean;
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
export const PERSON = { needsPerson: true } as const;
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

  function identify({ headers, method }: FastifyRequest, reply: FastifyReply): Promise<Caller> {
    return authenticator.identify({
      token: bearerToken(headers.authorization),
      headers,
      needsOrigin: !onlyReads(method),
      setCookies: (cookies) => reply.header("set-cookie", cookies),
    });
  }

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
    request.caller = await identify(request, reply);
    if (access === "admin") requireAdmin(request.caller, "do this");
    if (isRight(access))
      await ownership.checkPath(
        request.caller,
        access,
        kindInPath(routeOptions.url),
        (params as { id?: string }).id,
      );
    if (routeOptions.config.needsPerson) requirePerson(request.caller);
  });

  app.addHook("preHandler", async (request: FastifyRequest, reply: FastifyReply) => {
    const { caller, method, routeOptions, body, is404 } = request;
    if (is404) return;
    const access = accessOf(method, routeOptions.config);
    // A body can take a minute to arrive, and its sender may have been removed meanwhile.
    if (access === "admin" && body !== undefined) requireAdmin(await identify(request, reply), "do this");
    if (isRight(access) && !routeOptions.config.checksEachItself)
      await ownership.checkBody(caller, access, body);
  });
}
