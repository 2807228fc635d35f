import type { ConnectionState } from "@nightjar/sdk";
import { useQueryClient } from "@tanstack/react-query";
import { type ReactNode, useEffect } from "react";
import { Spinner } from "../ui/button.tsx";
import { Badge } from "../ui/notice.tsx";

/** Says when what is on the screen may be behind. */
export function ConnectionBadge({ state }: { state: ConnectionState }): ReactNode {
  const queryClient = useQueryClient();
  const isDown = state === "reconnecting" || state === "refused";
  // biome-ignore lint/correctness/useExhaustiveDependencies: a refusal after a drop is worth a second look
  useEffect(() => {
    // The session may have ended. If it has, this request leads to sign-in.
    if (isDown) void queryClient.invalidateQueries({ queryKey: ["me"] });
  }, [state, isDown, queryClient]);
  return (
    <span role="status" className="flex empty:hidden">
      {isDown && (
        <Badge tone="warn">
          <Spinner className="size-3!" />
          Reconnecting
        </Badge>
      )}
    </span>
  );
}
