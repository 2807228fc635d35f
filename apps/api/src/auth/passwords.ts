/** The hash that signing in checks. Kept apart, so that the command line need not load the API. */
export { hashPassword } from "better-auth/crypto";
