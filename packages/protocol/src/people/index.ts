export * from "./grants.ts";
export * from "./invitations.ts";
export * from "./people.ts";
export * from "./tokens.ts";
