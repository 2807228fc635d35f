import type { ServiceSettings } from "@nightjar/protocol";
import type { Store } from "@nightjar/store";
import type {
  FastifyBaseLogger,
  FastifyInstance,
  RawReplyDefaultExpression,
  RawRequestDefaultExpression,
  RawServerDefault,
} from "fastify";
import type { ZodTypeProvider } from "fastify-type-provider-zod";
import type { Logger } from "pino";
import type { Authenticator } from "./auth/authenticator.ts";
import type { SignInLimiter } from "./auth/sign-in-limiter.ts";
import type { SocketServer } from "./live/socket-server.ts";

export type App = FastifyInstance<
  RawServerDefault,
  RawRequestDefaultExpression,
  RawReplyDefaultExpression,
  FastifyBaseLogger,
  ZodTypeProvider
>;

export interface ApiOptions {
  settings: Pick<
    ServiceSettings,
    "version" | "host" | "port" | "publicUrl" | "adminToken" | "localRepoFolders" | "oidc" | "trustedProxies"
  >;
  store: Store;
  logger: Logger;
  /** The exported web app. The default is apps/web/out. */
  webDir?: string;
}

export interface Services extends ApiOptions {
  authenticator: Authenticator;
  limiter: SignInLimiter;
  sockets: SocketServer;
  /** Aborts when the API begins to stop. */
  stopping: AbortSignal;
}
