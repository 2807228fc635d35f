import type { Proof } from "@nightjar/protocol";
import type { ReactNode } from "react";
import { unique } from "remeda";
import { formatCost, plural, shortCommit } from "../lib/format.ts";
import { hostKey } from "../task/log/entries.ts";
import { Exact } from "../text/exact.tsx";
import { Markdown } from "../text/markdown.tsx";
import { Disclosure } from "../ui/disclosure.tsx";

const OPEN_UP_TO_ITEMS = 3;

function Row({ name, children }: { name: string; children: ReactNode }): ReactNode {
  return (
    <>
      <dt className="text-muted">{name}</dt>
      <dd className="wrap-anywhere min-w-0">{children}</dd>
    </>
  );
}

interface ListRowProps {
  name: string;
  noun: string;
  items: string[];
  /** Of which `items` may be only the first. */
  count?: number;
}

function ListRow({ name, noun, items, count = items.length }: ListRowProps): ReactNode {
  const list = (
    <ul>
      {unique(items).map((item) => (
        <li key={item}>
          <Exact text={item} />
        </li>
      ))}
      {count > items.length && <li className="text-muted">and {count - items.length} more</li>}
    </ul>
  );
  if (count === 0) return <Row name={name}>None</Row>;
  return (
    <Row name={name}>
      {count <= OPEN_UP_TO_ITEMS ? (
        list
      ) : (
        <Disclosure summary={plural(count, noun)} summaryClassName="w-fit rounded">
          {list}
        </Disclosure>
      )}
    </Row>
  );
}

function approvalInWords({ subject, decision, expired, by }: Proof["approvals"][number]): string {
  if (expired) return `Nobody answered: ${subject}`;
  return `${by.name} ${decision === "allow" ? "allowed" : "refused"}: ${subject}`;
}

function reproductionInWords(reproduces: boolean | null): string {
  if (reproduces === null) return "Not tried without the change";
  return reproduces
    ? "They fail without the change, so they reproduce what it fixes"
    : "They pass without the change too, so they do not show that it is needed";
}

/** How the commit came about, and what its checks could not see. */
export function ProofRecord({ proof }: { proof: Proof }): ReactNode {
  const { baseCommit, repairRounds, hiddenFiles, hosts } = proof;
  const hostsThat = (wereAllowed: boolean): string[] =>
    hosts.filter(({ allowed }) => allowed === wereAllowed).map(hostKey);
  return (
    <dl className="grid grid-cols-[auto_minmax(0,1fr)] gap-x-4 gap-y-1 text-xs leading-5">
      <Row name="Compared with">{baseCommit ? <code>{shortCommit(baseCommit)}</code> : "An empty repo"}</Row>
      <Row name="New tests">{reproductionInWords(proof.reproduces)}</Row>
      {proof.setupRanAgain && <Row name="Setup">Ran again, since it reads or builds what changed</Row>}
      {repairRounds > 0 && (
        <Row name="Repairs">{plural(repairRounds, "round")} of failures went back to the agent</Row>
      )}
      <ListRow name="Hidden files" noun="file" items={hiddenFiles.paths} count={hiddenFiles.count} />
      <ListRow name="Hosts reached" noun="host" items={hostsThat(true)} />
      <ListRow name="Hosts refused" noun="host" items={hostsThat(false)} />
      <ListRow
        name="Calls refused"
        noun="call"
        items={proof.refusedCalls.map(({ tool, reason }) => `${tool}: ${reason}`)}
      />
      <ListRow name="Approvals" noun="approval" items={proof.approvals.map(approvalInWords)} />
      <Row name="Cost">{formatCost(proof.usage)}</Row>
    </dl>
  );
}

export function AgentAccount({ text }: { text: string }): ReactNode {
  return (
    <figure className="min-w-0 space-y-1.5">
      <figcaption className="text-muted text-xs">
        <span className="font-medium text-ink">The agent's own account</span>, which is not evidence
      </figcaption>
      <blockquote
        // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so the keyboard must reach it
        tabIndex={0}
        className="max-h-48 overflow-y-auto border-edge border-l-2 pl-3 text-[0.8125rem] text-muted"
      >
        <Markdown text={text} />
      </blockquote>
    </figure>
  );
}
