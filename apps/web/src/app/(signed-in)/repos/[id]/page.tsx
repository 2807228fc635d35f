import type { ReactNode } from "react";
import { RepoPage } from "../../../../repos/repo-page.tsx";

export { placeholderParams as generateStaticParams } from "../../../../lib/placeholder.ts";

export default function Page(): ReactNode {
  return <RepoPage />;
}
