import type { Basics } from "../basics.ts";
import { Audit } from "./audit.ts";

export { type AuditedRequest, auditedRequest, type NewAuditEntry } from "./record.ts";

export interface InsightsParts {
  audit: Audit;
}

export function insightsParts({ db }: Basics): InsightsParts {
  return { audit: new Audit(db) };
}
