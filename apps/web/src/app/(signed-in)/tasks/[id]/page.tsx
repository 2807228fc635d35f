import type { ReactNode } from "react";
import { TaskPage } from "../../../../task/task-page.tsx";

export { placeholderParams as generateStaticParams } from "../../../../lib/placeholder.ts";

export default function Page(): ReactNode {
  return <TaskPage />;
}
