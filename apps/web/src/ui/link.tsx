import NextLink from "next/link";
import type { ComponentProps, ReactNode } from "react";

/** Next would fetch and run every page that a link in view leads to, while this one is still loading. */
export function Link(props: Omit<ComponentProps<typeof NextLink>, "prefetch">): ReactNode {
  return <NextLink {...props} prefetch={false} />;
}
