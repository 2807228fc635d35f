import { clsx } from "clsx";
import type { ReactNode } from "react";

interface FileLabelProps {
  name: string;
  /** An icon or a thumbnail. */
  picture: ReactNode;
  detail: string;
  isBad?: boolean;
}

export const FILE_CARD = "flex max-w-full items-center gap-2 rounded-lg border bg-surface p-1.5 sm:max-w-72";

export function FileLabel({ name, picture, detail, isBad }: FileLabelProps): ReactNode {
  return (
    <>
      <span className="grid size-9 shrink-0 place-items-center overflow-hidden rounded-md bg-sunken text-muted">
        {picture}
      </span>
      <span className="min-w-0 pr-1 text-xs">
        <bdi title={name} className="block truncate font-medium">
          {name}
        </bdi>
        <span role={isBad ? "alert" : undefined} className={clsx("block", isBad ? "text-bad" : "text-muted")}>
          {detail}
        </span>
      </span>
    </>
  );
}
