import type { ReactNode } from "react";
import { BatchPage } from "../../../../batches/batch-page.tsx";

export { placeholderParams as generateStaticParams } from "../../../../lib/placeholder.ts";

export default function Page(): ReactNode {
  return <BatchPage />;
}
