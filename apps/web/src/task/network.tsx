import { Check, X } from "lucide-react";
import { type ReactNode, useState } from "react";
import { sumBy } from "remeda";
import { formatBytes, plural } from "../lib/format.ts";
import { Why } from "../policy/why.tsx";
import { Exact } from "../text/exact.tsx";
import { Button } from "../ui/button.tsx";
import { Disclosure } from "../ui/disclosure.tsx";
import { Badge } from "../ui/notice.tsx";
import { Nothing } from "../ui/states.tsx";
import type { HostUse, Ruling } from "./log/network.ts";
import { Panel } from "./panel.tsx";

const HOSTS_AT_ONCE = 100;
const OPEN_RULINGS = 3;

function Rulings({ rulings }: { rulings: [string, Ruling][] }): ReactNode {
  return rulings.map(([key, { allowed, reason, rule, request, count }]) => (
    <div key={key} className="mt-2 flex gap-1.5 text-xs">
      {allowed ? (
        <Check role="img" aria-label="Allowed" className="mt-px size-3.5 shrink-0 text-good" />
      ) : (
        <X role="img" aria-label="Refused" className="mt-px size-3.5 shrink-0 text-bad" />
      )}
      <div className="wrap-anywhere min-w-0 flex-1">
        {request && (
          <code>
            <Exact text={`${request.method} ${request.path}`} />
          </code>
        )}
        <Why reason={reason} rule={rule} input={request?.path ?? ""} />
      </div>
      {count > 1 && <span className="text-muted tabular-nums">×{count.toLocaleString("en")}</span>}
    </div>
  ));
}

function trafficInWords(uses: HostUse[]): string {
  const total = (key: "sentBytes" | "receivedBytes"): string => formatBytes(sumBy(uses, (use) => use[key]));
  return `${total("sentBytes")} sent, ${total("receivedBytes")} received`;
}

function Host({ use }: { use: HostUse }): ReactNode {
  const { host, allowed, connections, refusals } = use;
  const rulings = [...use.rulings].reverse();
  const earlier = rulings.slice(OPEN_RULINGS);
  const facts = [
    connections > 0 && plural(connections, "connection"),
    refusals > 0 && plural(refusals, "refusal"),
    (connections > 0 || refusals === 0) && trafficInWords([use]),
  ];
  return (
    <li className="p-3">
      <div className="flex items-start justify-between gap-2">
        <code className="verbatim min-w-0 font-medium">
          <Exact text={host} />
        </code>
        <Badge tone={allowed ? "good" : "bad"}>{allowed ? "Allowed" : "Refused"}</Badge>
      </div>
      <p className="mt-0.5 text-xs tabular-nums">{facts.filter(Boolean).join(" · ")}</p>
      <Rulings rulings={rulings.slice(0, OPEN_RULINGS)} />
      {earlier.length > 0 && (
        <Disclosure
          summary={plural(earlier.length, "earlier decision")}
          className="mt-2 text-xs"
          summaryClassName="w-fit gap-1! rounded text-muted hover:text-ink"
        >
          <Rulings rulings={earlier} />
        </Disclosure>
      )}
    </li>
  );
}

export function Network({ hosts }: { hosts: HostUse[] }): ReactNode {
  const [shown, setShown] = useState(HOSTS_AT_ONCE);
  if (hosts.length === 0)
    return (
      <Panel title="Hosts">
        <Nothing>
          This task has not tried to reach any host. Each connection from its sandbox is listed here, allowed
          or refused.
        </Nothing>
      </Panel>
    );
  return (
    <Panel
      title="Hosts"
      aside={<span className="text-muted text-xs tabular-nums">{trafficInWords(hosts)}</span>}
    >
      <ul className="divide-y rounded-lg border">
        {hosts.slice(0, shown).map((use) => (
          <Host key={use.host} use={use} />
        ))}
      </ul>
      {hosts.length > shown && (
        <Button className="w-full" onClick={() => setShown(shown * 2)}>
          Show more hosts ({(hosts.length - shown).toLocaleString("en")} more)
        </Button>
      )}
    </Panel>
  );
}
