import { Ellipsis, GitFork, History } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useCanWrite } from "../../lib/queries.ts";
import { Button } from "../../ui/button.tsx";
import { Menu } from "../../ui/menu.tsx";
import { useFeed } from "../feed-context.ts";
import { type Cut, RewindDialog } from "../rewind-dialog.tsx";

export function StepMenu({ seq, place }: { seq: number; place: string }): ReactNode {
  const [cut, setCut] = useState<Cut>();
  if (!useCanWrite(useFeed().teamId)) return null;
  return (
    <>
      <Menu
        trigger={
          <Button
            variant="quiet"
            icon={Ellipsis}
            aria-label={`Rewind or fork at ${place}`}
            className="h-6! pointer-coarse:h-8!"
          />
        }
        actions={[
          { label: "Rewind to here", icon: History, run: () => setCut("rewind") },
          { label: "Fork from here", icon: GitFork, run: () => setCut("fork") },
        ]}
      />
      {cut && <RewindDialog cut={cut} seq={seq} place={place} onClose={() => setCut(undefined)} />}
    </>
  );
}
