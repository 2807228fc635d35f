import { fileURLToPath } from "node:url";

/** The checkout. `import.meta.dirname` came only with Node 20.11. */
export const ROOT = fileURLToPath(new URL("..", import.meta.url));
