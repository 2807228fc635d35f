import { readFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import fastifyStatic from "@fastify/static";
import type { FastifyReply } from "fastify";
import { PUBLIC } from "../plugins/app/guard.ts";
import { pagePolicy } from "../plugins/external/helmet.ts";
import { invalidFields, ProblemError } from "../problem.ts";
import type { App, Services } from "../services.ts";
import { findExportFile, inlineScriptHashes } from "../web/export-files.ts";

const BUILT_WEB_DIR = resolve(import.meta.dirname, "../../../web/out");
const HASHED_ASSETS = "_next/static/";
const SERVICE_WORKER = "notifications-worker.js";

async function sendPage(reply: FastifyReply, file: string): Promise<FastifyReply> {
  const html = await readFile(file, "utf8");
  reply.helmet(pagePolicy(inlineScriptHashes(html)));
  return reply.header("cache-control", "no-cache").type("text/html; charset=utf-8").send(html);
}

export async function webRoutes(app: App, { webDir = BUILT_WEB_DIR }: Services): Promise<void> {
  const schema = { hide: true };
  await app.register(fastifyStatic, {
    root: webDir,
    serve: false,
    cacheControl: false,
    suppressWarning: true,
  });

  // Keeps unknown API paths from the public wildcard below.
  for (const url of ["/api", "/api/*"]) app.get(url, { schema }, (_request, reply) => reply.callNotFound());

  app.get<{ Params: { "*": string } }>("/*", { config: PUBLIC, schema }, async ({ params }, reply) => {
    if (params["*"].includes("\0"))
      throw invalidFields(400, [{ field: "path", message: "must not contain a NUL character" }]);
    const file = await findExportFile(webDir, params["*"]);
    if (file?.endsWith(".html")) return sendPage(reply, join(webDir, file));
    // A worker is bound by the policy that comes with its own script, and this one fetches pages.
    if (file === SERVICE_WORKER) reply.helmet(pagePolicy([]));
    if (file) {
      const caching = file.startsWith(HASHED_ASSETS) ? "public, max-age=31536000, immutable" : "no-cache";
      return reply.header("cache-control", caching).sendFile(file);
    }
    const notFoundPage = await findExportFile(webDir, "404");
    if (!notFoundPage) throw new ProblemError(404, 'The web app has not been built. "npm start" builds it.');
    return sendPage(reply.code(404), join(webDir, notFoundPage));
  });
}
