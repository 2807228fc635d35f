import { clsx } from "clsx";
import { ChevronRight } from "lucide-react";
import { type ReactNode, useState } from "react";

interface DisclosureProps {
  summary: ReactNode;
  /** Followed until someone opens or closes it by hand. */
  open?: boolean;
  className?: string;
  summaryClassName?: string;
  children: ReactNode;
}

/** Its content is made only while it is open, so that a closed one costs nothing. */
export function Disclosure({
  summary,
  open = false,
  className,
  summaryClassName,
  children,
}: DisclosureProps): ReactNode {
  const [chosen, setChosen] = useState<boolean>();
  const isOpen = chosen ?? open;
  return (
    <details
      open={isOpen}
      className={className}
      onToggle={({ currentTarget }) => currentTarget.open !== isOpen && setChosen(currentTarget.open)}
    >
      <summary className={clsx("flex list-none gap-2", summaryClassName)}>
        {summary}
        <ChevronRight
          className={clsx(
            "mt-[3px] size-3.5 shrink-0 text-muted transition-transform",
            isOpen && "rotate-90",
          )}
        />
      </summary>
      {isOpen && children}
    </details>
  );
}
