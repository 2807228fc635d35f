import type { ApprovalRequest } from "@nightjar/protocol";
import { Hand } from "lucide-react";
import type { ReactNode } from "react";
import { Ago } from "../../ui/time.tsx";

export function carriesSecret(request: ApprovalRequest): boolean {
  return request.kind === "host" && request.hosts.some((host) => host.request);
}

function titleOf(request: ApprovalRequest): string {
  if (request.kind === "host")
    return carriesSecret(request) ? "Allow a request with a secret?" : "Allow network access?";
  if (request.kind === "plan") return "Approve this plan?";
  if (request.kind === "question") return "The agent has a question";
  if (request.kind === "push") return "Push this change?";
  if (request.preview.kind === "command") return "Run this command?";
  return request.preview.kind === "diff" ? "Make this edit?" : `Allow this ${request.tool} call?`;
}

interface PendingCardProps {
  request: ApprovalRequest;
  deadline: string;
  /** Shown before the deadline. */
  label?: string;
  /** Among several cards, which would be landmarks of one name. */
  isListed?: boolean;
  children: ReactNode;
}

export function PendingCard({ request, deadline, label, isListed, children }: PendingCardProps): ReactNode {
  const Frame = isListed ? "article" : "section";
  return (
    <Frame aria-label={titleOf(request)} className="card overflow-hidden border-warn/40 shadow-sm">
      <div className="flex flex-wrap items-center gap-x-2 border-warn/20 border-b bg-warn-soft px-3.5 py-2.5">
        <Hand className="size-4 shrink-0 text-warn" />
        <h2 className="wrap-anywhere mr-auto font-semibold">{titleOf(request)}</h2>
        <p className="wrap-anywhere text-muted text-xs">
          {label && `${label} · `}Expires <Ago isDeadline time={deadline} />
        </p>
      </div>
      <div className="space-y-3 p-3.5">{children}</div>
    </Frame>
  );
}
