"use client";

import { useQuery } from "@tanstack/react-query";
import { Download, Lock, ScrollText, SearchX } from "lucide-react";
import { useQueryStates } from "nuqs";
import type { ReactNode } from "react";
import { DayFields, FilterBar, FilterField, PlaceFields, SearchField } from "../insights/filter-fields.tsx";
import { DAYS, given, ID, SEARCH, spanOf } from "../insights/url-state.ts";
import { api } from "../lib/api.ts";
import { usePages } from "../lib/pages.ts";
import { useIsAdmin } from "../lib/queries.ts";
import { buttonClass } from "../ui/button.tsx";
import { Page } from "../ui/page.tsx";
import { ShowMore } from "../ui/show-more.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { actionName, EntryRow } from "./entry-row.tsx";

const LEAD = "Who asked for, approved or changed what. Entries cannot be edited or deleted.";
const FILTERS = {
  q: SEARCH,
  actorId: ID,
  action: ID,
  teamId: ID,
  repoId: ID,
  targetId: ID,
  tokenId: ID,
  ...DAYS,
};

function AuditLog(): ReactNode {
  const [values, set] = useQueryStates(FILTERS);
  const { q, ...folded } = values;
  const filter = { ...given(values), ...spanOf(values) };
  const options = useQuery({
    queryKey: ["audit", "filters"],
    queryFn: () => api.insights.auditFilters(),
  }).data;
  const list = usePages(["audit", filter], (after) => api.insights.listAudit({ ...filter, after }), {
    keepsPrevious: true,
  });
  const actions = options?.actions.map((id) => ({ id, name: actionName(id) }));
  const exports = (["csv", "jsonl"] as const).map((format) => (
    <a
      key={format}
      download
      href={api.insights.auditExportUrl({ ...filter, format })}
      aria-label={`Export these entries as ${format.toUpperCase()}`}
      className={buttonClass()}
    >
      <Download className="size-4" />
      {format.toUpperCase()}
    </a>
  ));
  return (
    <Page title="Audit" lead={LEAD} actions={<div className="flex gap-2">{exports}</div>}>
      <FilterBar
        first={<SearchField label="Search the audit log" value={q} onChange={(text) => set({ q: text })} />}
        values={folded}
        onClear={() => set(null)}
      >
        <FilterField
          label="Person"
          options={options?.actors}
          value={values.actorId}
          onChange={(actorId) => set({ actorId })}
        />
        <FilterField
          label="Action"
          options={actions}
          value={values.action}
          onChange={(action) => set({ action })}
        />
        <PlaceFields values={values} onChange={set} />
        <DayFields values={values} onChange={set} />
        {values.targetId && (
          <FilterField label="About" value={values.targetId} onChange={(targetId) => set({ targetId })} />
        )}
        {values.tokenId && (
          <FilterField label="Token" value={values.tokenId} onChange={(tokenId) => set({ tokenId })} />
        )}
      </FilterBar>
      <Loaded query={list}>
        {(entries) =>
          entries.length > 0 ? (
            <ul
              aria-label="Entries"
              aria-busy={list.isPlaceholderData}
              className="card divide-y overflow-hidden"
            >
              {entries.map((entry) => (
                <EntryRow key={entry.id} entry={entry} onNarrow={(only) => set(only, { history: "push" })} />
              ))}
            </ul>
          ) : Object.values(values).some(Boolean) ? (
            <Empty icon={SearchX} title="No entry matches">
              Try other words or fewer filters.
            </Empty>
          ) : (
            <Empty icon={ScrollText} title="Nothing has happened yet">
              Tasks, approvals and changes to settings will show here.
            </Empty>
          )
        }
      </Loaded>
      <ShowMore query={list} label="Show older entries" />
    </Page>
  );
}

export function AuditPage(): ReactNode {
  if (useIsAdmin()) return <AuditLog />;
  return (
    <Page title="Audit">
      <Empty icon={Lock} title="For admins only">
        The audit log covers every team. Ask an admin for the entries that you need.
      </Empty>
    </Page>
  );
}
