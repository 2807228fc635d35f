import type { Plugin } from "@nightjar/protocol";
import { useQuery, useQueryClient } from "@tanstack/react-query";
import { Plus, Trash2 } from "lucide-react";
import { type ReactNode, useState } from "react";
import { api } from "../lib/api.ts";
import { shortCommit } from "../lib/format.ts";
import { useIsAdmin } from "../lib/queries.ts";
import { Button } from "../ui/button.tsx";
import { DeleteDialog } from "../ui/dialog.tsx";
import { Badge } from "../ui/notice.tsx";
import { Section } from "../ui/section.tsx";
import { Loaded, Nothing } from "../ui/states.tsx";
import { Ago } from "../ui/time.tsx";
import { PluginDialog } from "./plugin-dialog.tsx";

function PluginFacts({ name, version, description, url, commit, enabledBy, enabledAt }: Plugin): ReactNode {
  return (
    <div className="wrap-anywhere min-w-0 flex-1 space-y-0.5">
      <p className="flex flex-wrap items-center gap-x-2 font-medium">
        {name} {version && <Badge>{version}</Badge>}
      </p>
      <p className="line-clamp-2 text-[0.8125rem]">{description}</p>
      <p className="text-muted text-xs">
        Pinned to <code>{shortCommit(commit)}</code> of {url ?? "this repo"} · Enabled by {enabledBy.name}{" "}
        <Ago time={enabledAt} />
      </p>
    </div>
  );
}

export function Plugins({ repoId }: { repoId: string }): ReactNode {
  const isAdmin = useIsAdmin();
  const client = useQueryClient();
  const query = useQuery({
    queryKey: ["agent-config", repoId, "plugins"],
    queryFn: async () => (await api.agentConfig.listPlugins(repoId)).items,
  });
  const [isAdding, setAdding] = useState(false);
  const [disabling, setDisabling] = useState<string>();
  const reload = (): Promise<unknown> => {
    void client.invalidateQueries({ queryKey: ["agent-config", repoId], exact: true });
    return query.refetch();
  };
  const add = isAdmin && (
    <Button icon={Plus} onClick={() => setAdding(true)}>
      Add or update
    </Button>
  );
  const row = (plugin: Plugin): ReactNode => (
    <li key={plugin.name} className="flex items-center gap-1 py-2 pr-1.5 pl-3">
      <PluginFacts {...plugin} />
      {isAdmin && (
        <Button
          variant="quiet"
          icon={Trash2}
          aria-label={`Disable ${plugin.name}`}
          onClick={() => setDisabling(plugin.name)}
        />
      )}
    </li>
  );
  return (
    <Section
      title="Plugins"
      lead="Skills, subagents, hooks and MCP servers in one package. An admin enables each, at one commit."
      action={add}
    >
      <Loaded query={query}>
        {(plugins) =>
          plugins.length === 0 ? (
            <Nothing>No plugin is enabled.</Nothing>
          ) : (
            <ul className="divide-y rounded-lg border">{plugins.map(row)}</ul>
          )
        }
      </Loaded>
      {isAdding && (
        <PluginDialog
          repoId={repoId}
          enabled={query.data ?? []}
          onEnabled={reload}
          onClose={() => setAdding(false)}
        />
      )}
      {disabling && (
        <DeleteDialog
          title={`Disable ${disabling}?`}
          lead="New tasks start without it, and others lose it the next time they wait or get a follow-up."
          labels={{ keep: "Keep it", confirm: "Disable" }}
          onDelete={() => api.agentConfig.disablePlugin(repoId, disabling).then(reload)}
          onClose={() => setDisabling(undefined)}
        />
      )}
    </Section>
  );
}
