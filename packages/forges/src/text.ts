export { defuse } from "./defuse.ts";
export { mentions } from "./mention.ts";
