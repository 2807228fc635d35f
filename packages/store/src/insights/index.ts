import type { Basics } from "../basics.ts";
import { Audit } from "./audit.ts";
import { Insights } from "./insights.ts";

export { changesBetween } from "./changes.ts";
export { type AuditedRequest, auditedRequest, type NewAuditEntry } from "./record.ts";
export { readTarget, type TargetRow } from "./targets.ts";

export interface InsightsParts {
  audit: Audit;
  insights: Insights;
}

export function insightsParts({ db, writer }: Basics): InsightsParts {
  return { audit: new Audit(db), insights: new Insights(db, writer) };
}
