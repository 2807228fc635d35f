import type { ReactNode } from "react";
import { Logo } from "../ui/logo.tsx";
import { DocumentTitle } from "../ui/page.tsx";

/** The frame of the pages that need no session. */
export function Doorway({
  title,
  lead,
  children,
}: {
  title: string;
  lead: string;
  children: ReactNode;
}): ReactNode {
  return (
    <main className="dusk flex min-h-dvh flex-col items-center justify-center px-4 py-10">
      <DocumentTitle>{title}</DocumentTitle>
      <Logo size={48} />
      <h1 className="mt-5 font-semibold text-2xl tracking-tight">{title}</h1>
      <p className="mt-1.5 max-w-sm text-balance text-center text-muted">{lead}</p>
      <div className="card mt-7 mb-12 w-full max-w-sm p-6 shadow-sm">{children}</div>
    </main>
  );
}
