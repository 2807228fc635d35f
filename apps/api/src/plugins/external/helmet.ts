import helmet, { type FastifyHelmetOptions } from "@fastify/helmet";
import { usesHttps } from "../../auth/addresses.ts";
import type { App, Services } from "../../services.ts";

const SELF = "'self'";
const NONE = "'none'";
const NOTHING = { defaultSrc: [NONE], baseUri: [NONE], formAction: [NONE], frameAncestors: [NONE] };

/** Helmet's defaults are left out: `upgrade-insecure-requests` breaks a service on plain HTTP. */
export function pagePolicy(scriptHashes: string[]): FastifyHelmetOptions {
  const directives = {
    ...NOTHING,
    scriptSrc: [SELF, ...scriptHashes.map((digest) => `'sha256-${digest}'`)],
    // Dialogs and menus add style elements as they open. A style can load nothing from elsewhere.
    styleSrc: [SELF, "'unsafe-inline'"],
    // The service worker that shows notifications and the offline page.
    workerSrc: [SELF],
    manifestSrc: [SELF],
    // A blob is the preview of an image that is about to be attached.
    imgSrc: [SELF, "blob:"],
    fontSrc: [SELF],
    connectSrc: [SELF],
    formAction: [SELF],
  };
  return { contentSecurityPolicy: { useDefaults: false, directives } };
}

/** Nothing that we send may load or run anything, other than the web app's pages. */
export async function securityHeaders(app: App, { settings }: Services): Promise<void> {
  await app.register(helmet, {
    contentSecurityPolicy: { useDefaults: false, directives: NOTHING },
    strictTransportSecurity: usesHttps(settings) && { includeSubDomains: false },
    referrerPolicy: { policy: "same-origin" },
    xFrameOptions: { action: "deny" },
  });
}
