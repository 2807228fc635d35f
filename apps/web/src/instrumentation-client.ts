import { config } from "zod";
import { awaitInstallOffer } from "./install/install-offer.ts";
import { registerWorker } from "./install/service-worker.ts";

// Runs before any schema is built. Otherwise zod tries `new Function`, which the page's CSP reports.
config({ jitless: true });

awaitInstallOffer();
// Without it the app only lacks its offline page.
registerWorker().catch(() => {});
