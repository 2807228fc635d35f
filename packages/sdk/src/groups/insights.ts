import type {
  AuditEntry,
  AuditExportQuery,
  AuditFilterOptions,
  AuditQuery,
  ChartQuery,
  Charts,
  Dashboard,
  Page,
  TaskFilterOptions,
} from "@nightjar/protocol";
import { Group } from "./group.ts";

export class InsightsCalls extends Group {
  getDashboard(): Promise<Dashboard> {
    return this.http.get("/dashboard");
  }

  getCharts(query: Partial<ChartQuery> = {}): Promise<Charts> {
    return this.http.get("/insights", query);
  }

  taskFilters(): Promise<TaskFilterOptions> {
    return this.http.get("/insights/filters");
  }

  listAudit(query: Partial<AuditQuery> = {}): Promise<Page<AuditEntry>> {
    return this.http.get("/audit", query);
  }

  auditFilters(): Promise<AuditFilterOptions> {
    return this.http.get("/audit/filters");
  }

  /** For a link, in a browser that is signed in. */
  auditExportUrl(query: AuditExportQuery): string {
    return this.http.url("/audit/export", query);
  }

  /** The body is left unread, since it can be larger than memory. */
  exportAudit(query: AuditExportQuery): Promise<Response> {
    return this.http.send("GET", this.auditExportUrl(query));
  }
}
