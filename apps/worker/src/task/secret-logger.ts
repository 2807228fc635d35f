import type { Masker } from "@nightjar/store";
import { type Bindings, type Logger, stdSerializers } from "pino";

/** An error can quote what a program in the sandbox printed, or a file's name. */
export function maskingLogger(parent: Logger, bindings: Bindings, masker: Masker): Logger {
  const masked = (field: unknown): unknown => (typeof field === "string" ? masker.mask(field) : field);
  const err = (error: unknown): unknown =>
    error instanceof Error
      ? Object.fromEntries(
          Object.entries(stdSerializers.err(error)).map(([key, field]) => [key, masked(field)]),
        )
      : masked(error);
  return parent.child(bindings, { serializers: { err } });
}
