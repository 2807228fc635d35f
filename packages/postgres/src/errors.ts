/** The message tells a person what is wrong. */
export class PostgresError extends Error {}
