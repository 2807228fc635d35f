import {
  type ApprovalRequest,
  type RequestedHost,
  type ToolPreview,
  WORKSPACE_DIR,
} from "@nightjar/protocol";
import { Globe } from "lucide-react";
import type { ReactNode } from "react";
import { Diff } from "../../text/diff.tsx";
import { Exact } from "../../text/exact.tsx";
import { hasHidden } from "../../text/hidden-characters.ts";
import { Badge, Notice } from "../../ui/notice.tsx";
import { CommandLine } from "../entries/run-card.tsx";
import { hostKey } from "../log/entries.ts";

const BOX = "rounded-lg border bg-sunken text-ink";

function Preview({ preview, input }: { preview: ToolPreview; input: string }): ReactNode {
  if (preview.kind === "diff" && preview.diff !== "")
    return (
      <div className="text-ink">
        <Diff diff={preview.diff} />
      </div>
    );
  if (preview.kind !== "command") {
    return (
      <pre className={`${BOX} verbatim px-3 py-2`}>
        <Exact text={preview.kind === "text" ? preview.text : input} />
      </pre>
    );
  }
  return (
    <>
      <div className={BOX}>
        <CommandLine command={preview.command} />
      </div>
      {preview.cwd !== WORKSPACE_DIR && (
        <p className="text-muted text-xs">
          In{" "}
          <code>
            <Exact text={preview.cwd} />
          </code>
        </p>
      )}
      {hasHidden(preview.command) && (
        <Notice tone="warn">
          This command holds hidden characters, which are shown by their code points.
        </Notice>
      )}
    </>
  );
}

function Hosts({ hosts }: { hosts: RequestedHost[] }): ReactNode {
  return (
    <>
      <ul aria-label="Hosts" className={`${BOX} divide-y`}>
        {hosts.map((host) => (
          <li key={hostKey(host)} className="flex items-center gap-2 px-3 py-2">
            <Globe className="size-4 shrink-0 text-muted" />
            <code className="verbatim min-w-0 flex-1">
              <Exact text={hostKey(host)} />
            </code>
            {host.private && <Badge tone="warn">Private</Badge>}
          </li>
        ))}
      </ul>
      {hosts.some((host) => host.private) && (
        <p className="text-muted text-xs">
          A private host is inside your own network, so only an admin can allow it.
        </p>
      )}
    </>
  );
}

/** The policy quotes in backticks. When the call holds some of its own, none may be taken for a quote. */
function Why({ reason, input }: { reason: string; input: string }): ReactNode {
  const parts = input.includes("`") ? [reason] : reason.split("`");
  return (
    <p className="text-muted text-xs">
      {parts.map((part, index) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: the parts of one string have no other identity
        <span key={index} className={index % 2 === 1 ? "font-mono text-ink" : undefined}>
          <Exact text={part} />
        </span>
      ))}
    </p>
  );
}

/** Exactly what is asked for. */
export function RequestView({ request }: { request: ApprovalRequest }): ReactNode {
  return (
    <div className="wrap-anywhere space-y-2">
      {request.kind === "tool" && (
        <>
          <Preview preview={request.preview} input={request.input} />
          <Why reason={request.reason} input={request.input} />
        </>
      )}
      {request.kind === "host" && (
        <>
          <Hosts hosts={request.hosts} />
          <p className="whitespace-pre-wrap text-muted text-xs">
            Needed by {request.callId === null && "the repo's setup, "}
            <code className="text-ink">
              <Exact text={request.neededBy} />
            </code>
          </p>
        </>
      )}
    </div>
  );
}
