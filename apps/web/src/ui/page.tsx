import { clsx } from "clsx";
import type { ReactNode } from "react";
import { useKeptScroll } from "./kept-scroll.ts";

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
    <div ref={useKeptScroll(title)} className="relative flex-1 overflow-y-auto">
      <DocumentTitle>{title}</DocumentTitle>
      <div
        className={clsx(
          "mx-auto space-y-5 px-4 py-6 sm:px-6 sm:py-10",
          narrow ? "max-w-3xl" : wide ? "max-w-[96rem]" : "max-w-5xl",
        )}
      >
        <div className="grid grid-cols-[minmax(0,1fr)_auto] items-start">
          <h1 className="wrap-anywhere font-semibold text-xl tracking-tight max-sm:text-balance max-sm:self-center">
            {title}
          </h1>
          {lead && <p className="wrap-anywhere col-start-1 mt-1 text-muted max-sm:col-end-3">{lead}</p>}
          <div className="col-start-2 row-start-1 ml-4 flex empty:hidden sm:row-end-3">{actions}</div>
        </div>
        {children}
      </div>
    </div>
  );
}
