import { config } from "zod";

// Runs before any schema is built. Otherwise zod tries `new Function`, which the page's CSP reports.
config({ jitless: true });
