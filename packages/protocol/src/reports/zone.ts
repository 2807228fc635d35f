import { storableText } from "../primitives.ts";

function isTimeZone(timeZone: string): boolean {
  try {
    return new Intl.DateTimeFormat("en", { timeZone }).resolvedOptions().timeZone !== "";
  } catch {
    return false;
  }
}

export const ZoneName = storableText(64).refine(isTimeZone, "is not a time zone, such as Europe/Berlin");
