import type { ReactNode } from "react";

/** A part of the pane beside the timeline. */
export function Panel({
  title,
  aside,
  children,
}: {
  title: string;
  aside?: ReactNode;
  children: ReactNode;
}): ReactNode {
  return (
    <section aria-label={title} className="space-y-3 px-4 py-4 sm:px-5">
      <div className="flex items-center justify-between gap-3">
        <h2 className="font-semibold text-[0.8125rem]">{title}</h2>
        {aside}
      </div>
      {children}
    </section>
  );
}
