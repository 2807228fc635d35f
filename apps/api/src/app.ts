import { maxHeaderSize } from "node:http";
import { INPUT_LIMITS } from "@nightjar/protocol";
import fastify, { type FastifyBaseLogger, LogController } from "fastify";
import { serializerCompiler, type ZodTypeProvider } from "fastify-type-provider-zod";
import { Authenticator } from "./auth/authenticator.ts";
import { SignInLimiter } from "./auth/sign-in-limiter.ts";
import { SocketServer } from "./live/socket-server.ts";
import { answerUnparsable, errorHandler, problemReplies } from "./plugins/app/errors.ts";
import { guard } from "./plugins/app/guard.ts";
import { strictInput } from "./plugins/app/input.ts";
import { metrics } from "./plugins/app/metrics.ts";
import { securityHeaders } from "./plugins/external/helmet.ts";
import { openApi } from "./plugins/external/swagger.ts";
import { apiRoutes } from "./routes/api/index.ts";
import { healthRoutes } from "./routes/health.ts";
import { webRoutes } from "./routes/web.ts";
import type { ApiOptions, App, Services } from "./services.ts";

/** The time that a client has to send its request. The reply may take longer. */
const REQUEST_TIMEOUT_MS = 60_000;

export async function buildApp(options: ApiOptions): Promise<App> {
  const authenticator = new Authenticator(options);
  const sockets = new SocketServer(options, authenticator);
  const stopping = new AbortController();
  const limiter = new SignInLimiter(options.store);
  const services: Services = { ...options, authenticator, limiter, sockets, stopping: stopping.signal };

  const app: App = fastify({
    loggerInstance: options.logger as FastifyBaseLogger,
    logController: new LogController({ disableRequestLogging: true }),
    bodyLimit: INPUT_LIMITS.requestBytes,
    requestTimeout: REQUEST_TIMEOUT_MS,
    // The route's schema refuses an overlong id, and names it.
    routerOptions: { maxParamLength: maxHeaderSize },
    return503OnClosing: false,
    trustProxy: options.settings.trustedProxies ?? false,
    frameworkErrors: errorHandler(options.store),
    clientErrorHandler: answerUnparsable,
    // Any other upgrade is an ordinary request, which meets the guard.
    http: { shouldUpgradeCallback: (request) => sockets.wants(request) },
  }).withTypeProvider<ZodTypeProvider>();
  app.server.on("upgrade", (request, connection, head) => sockets.upgrade(request, connection, head));
  app.addHook("preClose", async () => {
    stopping.abort();
    await sockets.close();
  });
  app.setSerializerCompiler(serializerCompiler);

  await securityHeaders(app, services);
  await openApi(app, services);

  guard(app, services);
  problemReplies(app, services);
  strictInput(app);
  metrics(app, services);

  healthRoutes(app, services);
  await app.register(apiRoutes, { prefix: "/api/v1", services });
  await webRoutes(app, services);
  await app.ready();
  return app;
}
