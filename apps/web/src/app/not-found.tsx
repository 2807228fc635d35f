import type { ReactNode } from "react";
import { Doorway } from "../account/doorway.tsx";
import { ButtonLink } from "../ui/button.tsx";

export default function NotFound(): ReactNode {
  return (
    <Doorway title="No such page" lead="The address may be mistyped or out of date.">
      <ButtonLink href="/" className="w-full">
        Go to tasks
      </ButtonLink>
    </Doorway>
  );
}
