import type { UseQueryResult } from "@tanstack/react-query";
import { type LucideIcon, RotateCw } from "lucide-react";
import type { ReactNode } from "react";
import { Button } from "./button.tsx";
import { Notice } from "./notice.tsx";

export function Loading(): ReactNode {
  return (
    <div role="status" aria-label="Loading" className="space-y-3 motion-safe:animate-pulse">
      <div className="h-5 w-1/3 rounded-md bg-ink/6" />
      <div className="h-14 rounded-xl bg-ink/5" />
      <div className="h-14 rounded-xl bg-ink/3" />
    </div>
  );
}

interface EmptyProps {
  icon: LucideIcon;
  title: string;
  action?: ReactNode;
  children: ReactNode;
}

export function Empty({ icon: Icon, title, action, children }: EmptyProps): ReactNode {
  return (
    <div className="card flex flex-col items-center px-6 py-14 text-center">
      <span className="mb-4 rounded-xl bg-accent-soft p-2.5 text-accent">
        <Icon className="size-5" />
      </span>
      <h2 className="font-medium text-base">{title}</h2>
      <p className="mt-1 max-w-sm text-balance text-muted">{children}</p>
      {action && <div className="mt-5">{action}</div>}
    </div>
  );
}

/** Stands in for the content of a card or a panel. */
export function Nothing({ children }: { children: ReactNode }): ReactNode {
  return (
    <p className="text-balance rounded-lg border border-edge border-dashed px-4 py-8 text-center text-muted">
      {children}
    </p>
  );
}

interface LoadedProps<Data> {
  query: Pick<UseQueryResult<Data>, "data" | "error" | "isFetching"> & { refetch(): unknown };
  children(data: Data): ReactNode;
}

/** Keeps showing what it has when a later refresh fails. */
export function Loaded<Data>({ query, children }: LoadedProps<Data>): ReactNode {
  if (query.data !== undefined) return children(query.data);
  if (!query.error) return <Loading />;
  const retry = (
    <Button icon={RotateCw} busy={query.isFetching} onClick={() => query.refetch()}>
      Try again
    </Button>
  );
  return (
    <Notice tone="bad" title="This could not be loaded" actions={retry}>
      {query.error.message}
    </Notice>
  );
}
