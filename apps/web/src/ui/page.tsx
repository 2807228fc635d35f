import { clsx } from "clsx";
import type { ReactNode } from "react";

export function DocumentTitle({ children }: { children: string }): ReactNode {
  return <title>{`${children} · Nightjar`}</title>;
}

interface PageProps {
  title: string;
  lead?: ReactNode;
  actions?: ReactNode;
  narrow?: boolean;
  wide?: boolean;
  children: ReactNode;
}

export function Page({ title, lead, actions, narrow, wide, children }: PageProps): ReactNode {
  return (
    <div className="relative flex-1 overflow-y-auto">
      <DocumentTitle>{title}</DocumentTitle>
      <div
        className={clsx(
          "mx-auto space-y-5 px-4 py-6 sm:px-6 sm:py-10",
          narrow ? "max-w-3xl" : wide ? "max-w-[96rem]" : "max-w-5xl",
        )}
      >
        <div className="flex items-start justify-between gap-4">
          <div className="wrap-anywhere min-w-0">
            <h1 className="font-semibold text-xl tracking-tight">{title}</h1>
            {lead && <p className="mt-1 text-muted">{lead}</p>}
          </div>
          {actions}
        </div>
        {children}
      </div>
    </div>
  );
}
