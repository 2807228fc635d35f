import { Readable } from "node:stream";
import {
  AuditEntry,
  AuditExportQuery,
  type AuditFilter,
  AuditFilterOptions,
  AuditQuery,
  pageOf,
} from "@nightjar/protocol";
import type { Store } from "@nightjar/store";
import { stringify } from "csv-stringify/sync";
import { ADMIN } from "../../../plugins/app/guard.ts";
import type { App, Services } from "../../../services.ts";
import { bytesOf } from "../schemas.ts";

const EXPORT_BATCH_ENTRIES = 1000;
/** Excel's limit is 32,767. */
const CELL_CHARS = 32_000;
const COLUMNS = [
  ...["id", "at", "actor.id", "actor.name", "tokenId", "action", "target.kind", "target.id", "target.name"],
  ...["teamId", "repoId", "changes"],
];

function toCsv(entries: AuditEntry[], isFirst: boolean): string {
  const rows = entries.map((entry) => {
    const changes = JSON.stringify(entry.changes);
    return { ...entry, changes: changes.length > CELL_CHARS ? `${changes.slice(0, CELL_CHARS)}…` : changes };
  });
  return stringify(rows, {
    columns: COLUMNS,
    header: isFirst,
    // Without it, Excel reads the file in a legacy code page.
    bom: isFirst,
    escape_formulas: true,
    // Some locales split at semicolons, which could start a cell with a formula.
    quoted: true,
    record_delimiter: "windows",
  });
}

function toJsonl(entries: AuditEntry[]): string {
  return entries.map((entry) => `${JSON.stringify(entry)}\n`).join("");
}

const FORMATS = {
  csv: { type: "text/csv", write: toCsv },
  jsonl: { type: "application/jsonl", write: toJsonl },
};

/** Newest first, so entries that are added meanwhile cannot keep it from ending. */
async function* exported(store: Store, filter: AuditFilter, write: typeof toCsv): AsyncGenerator<string> {
  let after: string | undefined;
  do {
    const { items, next } = await store.audit.list({ ...filter, after, limit: EXPORT_BATCH_ENTRIES });
    yield write(items, after === undefined);
    after = next ?? undefined;
  } while (after);
}

export function auditRoutes(app: App, { store }: Services): void {
  app.get(
    "/audit",
    {
      config: ADMIN,
      schema: {
        operationId: "listAudit",
        summary: "Search who asked for, approved or changed what, newest first",
        querystring: AuditQuery,
        response: { 200: pageOf(AuditEntry) },
      },
    },
    ({ query }) => store.audit.list(query),
  );

  app.get(
    "/audit/filters",
    {
      config: ADMIN,
      schema: {
        operationId: "auditFilters",
        summary: "List the people and actions that the audit log holds",
        response: { 200: AuditFilterOptions },
      },
    },
    () => store.audit.filterOptions(),
  );

  app.get(
    "/audit/export",
    {
      config: ADMIN,
      schema: {
        operationId: "exportAudit",
        summary: "Export the audit log, or the part that matches, as JSONL or CSV",
        querystring: AuditExportQuery,
        response: { 200: bytesOf("An entry a line, newest first.", FORMATS.jsonl.type, FORMATS.csv.type) },
      },
    },
    ({ query: { format, ...filter } }, reply) => {
      const { type, write } = FORMATS[format];
      reply.type(`${type}; charset=utf-8`);
      reply.header("content-disposition", `attachment; filename="nightjar-audit.${format}"`);
      return reply.send(Readable.from(exported(store, filter, write), { objectMode: false }));
    },
  );
}
