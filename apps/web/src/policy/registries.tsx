import type { Registry, Repo } from "@nightjar/protocol";
import { Check } from "lucide-react";
import type { ReactNode } from "react";
import { groupBy, unique } from "remeda";
import { useIsAdmin, usePolicy, useSystem } from "../lib/queries.ts";
import { Exact } from "../text/exact.tsx";
import { Button } from "../ui/button.tsx";
import { Badge } from "../ui/notice.tsx";
import { Section } from "../ui/section.tsx";
import { useAddEntry } from "./add-entry.ts";

function RegistryRow({ registry, repo }: { registry: Registry; repo?: Repo }): ReactNode {
  const { entry, tools } = registry;
  const allow = useAddEntry("settings.sandbox.network.allowedDomains", repo?.id);
  const isAdmin = useIsAdmin();
  const [byServer, byRepo] = [usePolicy().data, repo].map((layer) =>
    layer?.settings.sandbox?.network?.allowedDomains?.includes(entry),
  );
  return (
    <li className="flex min-h-13 items-center gap-3 px-3 py-2">
      <div className="min-w-0 flex-1">
        <code className="verbatim mr-2">
          <Exact text={entry} />
        </code>
        {registry.private && <Badge tone="warn">Private</Badge>}
        <p className="text-muted text-xs">Used by {tools.join(", ")}</p>
      </div>
      {byServer || byRepo ? (
        <Badge tone="good">
          <Check className="size-3" />
          {repo && byServer ? "Allowed for all repos" : "Allowed"}
        </Badge>
      ) : (
        isAdmin && (
          <Button aria-label={`Allow ${entry}`} busy={allow.isPending} onClick={() => allow.mutate(entry)}>
            Allow
          </Button>
        )
      )}
    </li>
  );
}

/** Offers the workers' registries to one repo, or to all. */
export function Registries({ repo }: { repo?: Repo }): ReactNode {
  const reported = useSystem().data?.workers.flatMap(({ registries }) => registries) ?? [];
  const registries = Object.values(groupBy(reported, ({ entry }) => entry)).map((same) => ({
    ...same[0],
    private: same.some((each) => each.private),
    tools: unique(same.flatMap(({ tools }) => tools)),
  }));
  if (registries.length === 0) return null;
  const warning = registries.some((each) => each.private) ? " A private one is inside your own network." : "";
  return (
    <Section
      title="Package registries"
      lead={`The workers' tools are set to use these. Allow one, and ${repo ? "this repo's" : "all"} tasks reach it without asking.${warning}`}
    >
      <ul className="divide-y rounded-lg border">
        {registries.map((registry) => (
          <RegistryRow key={registry.entry} registry={registry} repo={repo} />
        ))}
      </ul>
    </Section>
  );
}
