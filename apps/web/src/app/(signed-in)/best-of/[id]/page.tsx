import type { ReactNode } from "react";
import { BestOfPage } from "../../../../best-of/best-of-page.tsx";

export { placeholderParams as generateStaticParams } from "../../../../lib/placeholder.ts";

export default function Page(): ReactNode {
  return <BestOfPage />;
}
