"use client";

import type { ReactNode } from "react";
import { Doorway } from "../account/doorway.tsx";
import { Button } from "../ui/button.tsx";

export default function Crashed({ error }: { error: Error }): ReactNode {
  return (
    <Doorway title="This page broke" lead="Your tasks are not affected: they run on the server.">
      <pre className="verbatim mb-4 text-muted">{error.message}</pre>
      <Button className="w-full" onClick={() => location.reload()}>
        Reload
      </Button>
    </Doorway>
  );
}
