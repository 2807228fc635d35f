import type { Repo } from "@nightjar/protocol";
import { type ReactNode, useState } from "react";
import { shortCommit } from "../lib/format.ts";
import { Button } from "../ui/button.tsx";
import { Section } from "../ui/section.tsx";
import { Loaded, Nothing } from "../ui/states.tsx";
import { useFoundConfig } from "./found-config.ts";
import { ItemList } from "./item-list.tsx";
import { RepoMemory } from "./memory.tsx";
import { Plugins } from "./plugins.tsx";
import { TeamInstructions } from "./team-instructions.tsx";

function FoundItems({ repoId }: { repoId: string }): ReactNode {
  return (
    <Loaded query={useFoundConfig(repoId)}>
      {({ commit, items }) =>
        items.length === 0 ? (
          <Nothing>The default branch has no CLAUDE.md, AGENTS.md, .claude folder or .mcp.json.</Nothing>
        ) : (
          <div className="space-y-1.5">
            <ItemList items={items} />
            {commit && (
              <p className="text-muted text-xs">
                Read at <code>{shortCommit(commit)}</code>
              </p>
            )}
          </div>
        )
      }
    </Loaded>
  );
}

/** Read only when asked for, since that downloads the default branch. */
function AgentFiles({ repoId }: { repoId: string }): ReactNode {
  const [isAsked, setAsked] = useState(false);
  return (
    <Section
      title="Agent configuration"
      lead="The instructions, skills, subagents, hooks and MCP servers that tasks load from the default branch and the plugins."
      action={!isAsked && <Button onClick={() => setAsked(true)}>Show what loads</Button>}
    >
      {isAsked && <FoundItems repoId={repoId} />}
    </Section>
  );
}

export function RepoAgentConfig({ repo }: { repo: Repo }): ReactNode {
  return (
    <>
      <AgentFiles repoId={repo.id} />
      <TeamInstructions teamId={repo.teamId} />
      <RepoMemory repo={repo} />
      <Plugins repoId={repo.id} />
    </>
  );
}
