// What both ends of the link share. The program itself starts at main.ts.
export * from "./duplex.ts";
export * from "./frames.ts";
export * from "./pem.ts";
export * from "./wire.ts";
