import type { ReactNode } from "react";

interface SectionProps {
  title: string;
  lead: ReactNode;
  action?: ReactNode;
  children: ReactNode;
}

/** One of the cards of a page that has several. */
export function Section({ title, lead, action, children }: SectionProps): ReactNode {
  return (
    <section aria-label={title} className="card min-w-0 space-y-4 p-4 sm:p-6">
      <div>
        <div className="flex items-center justify-between gap-3">
          <h2 className="font-semibold text-base">{title}</h2>
          {action}
        </div>
        <p className="mt-1 text-muted">{lead}</p>
      </div>
      {children}
    </section>
  );
}
