import {
  type ApprovalRequest,
  type RequestedHost,
  type ToolPreview,
  WORKSPACE_DIR,
} from "@nightjar/protocol";
import { Globe } from "lucide-react";
import type { ReactNode } from "react";
import { shortCommit } from "../../lib/format.ts";
import { Why } from "../../policy/why.tsx";
import { VerdictBadge } from "../../proof/badges.tsx";
import { Diff } from "../../text/diff.tsx";
import { Exact } from "../../text/exact.tsx";
import { hasHidden } from "../../text/hidden-characters.ts";
import { Markdown } from "../../text/markdown.tsx";
import { Badge, Notice } from "../../ui/notice.tsx";
import { Sentence } from "../../ui/sentences.tsx";
import { CommandLine } from "../entries/run-card.tsx";
import { requestedInWords } from "../log/entries.ts";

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
          <li key={requestedInWords(host)} className="flex flex-wrap items-center gap-2 px-3 py-2">
            <Globe className="size-4 shrink-0 text-muted" />
            <code className="verbatim min-w-40 flex-1">
              <Exact text={requestedInWords(host)} />
            </code>
            {host.request && <Badge tone="warn">With a secret</Badge>}
            {host.private && <Badge tone="warn">Private</Badge>}
          </li>
        ))}
      </ul>
      {hosts.some((host) => host.request) && (
        <p className="text-muted text-xs">
          The proxy would attach one of the repo's secrets, so the request can change things there in that
          secret's name. Only this method and path are asked for. Once they are allowed, the agent can use
          them again and again, with any query or body.
        </p>
      )}
      {hosts.some((host) => host.private) && (
        <p className="text-muted text-xs">
          A private host is inside your own network, so only an admin can allow it.
        </p>
      )}
    </>
  );
}

/** Exactly what is asked for. */
export function RequestView({ request }: { request: ApprovalRequest }): ReactNode {
  return (
    <div className="wrap-anywhere space-y-2">
      {request.kind === "tool" && (
        <>
          <Preview preview={request.preview} input={request.input} />
          <Why reason={request.reason} rule={request.rule} input={request.input} />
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
          {request.reason && <Why reason={request.reason} />}
        </>
      )}
      {request.kind === "push" && (
        <>
          <p className="space-x-2 text-ink">
            <VerdictBadge verdict={request.verdict} />{" "}
            <span>
              <Sentence text={request.headline} />
            </span>
          </p>
          <p className="text-muted text-xs">
            Commit <code className="text-ink">{shortCommit(request.commit)}</code> to{" "}
            <code className="text-ink">{request.branch}</code>
          </p>
        </>
      )}
      {request.kind === "question" &&
        request.questions.map(({ question }) => <p key={question}>{question}</p>)}
      {request.kind === "plan" && (
        <div className="text-ink">
          <Markdown text={request.plan} />
        </div>
      )}
    </div>
  );
}
