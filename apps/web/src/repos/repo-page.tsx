"use client";

import type { Repo } from "@nightjar/protocol";
import { useQueryClient } from "@tanstack/react-query";
import { Plus, Trash2 } from "lucide-react";
import { type ReactNode, useState } from "react";
import { toast } from "sonner";
import { RepoAgentConfig } from "../agent-config/repo-agent-config.tsx";
import { Environment } from "../environment/environment.tsx";
import { RepoExtensions } from "../extensions/repo-extensions.tsx";
import { api } from "../lib/api.ts";
import { useOnward, usePathId } from "../lib/hooks.ts";
import { useIsAdmin, useRepo } from "../lib/queries.ts";
import { Registries } from "../policy/registries.tsx";
import { Button, ButtonLink } from "../ui/button.tsx";
import { DeleteDialog } from "../ui/dialog.tsx";
import { Page } from "../ui/page.tsx";
import { Section } from "../ui/section.tsx";
import { Loaded } from "../ui/states.tsx";
import { AccessTest } from "./access-test.tsx";
import { Forge } from "./forge.tsx";
import { RepoForm } from "./repo-form.tsx";
import { Secrets } from "./secrets.tsx";

function DeleteRepo({ repo }: { repo: Repo }): ReactNode {
  const [asking, setAsking] = useState(false);
  const queryClient = useQueryClient();
  const onward = useOnward();
  async function remove(): Promise<void> {
    await api.deleteRepo(repo.id);
    await queryClient.invalidateQueries({ refetchType: "none" });
    onward.replace("/repos");
  }
  const lead =
    "Its tasks and their logs are deleted from Nightjar for good. The git repository and its branches stay.";
  return (
    <div className="card flex flex-wrap items-center justify-between gap-3 p-4 sm:px-6">
      <p className="min-w-48 flex-1 text-muted">{lead}</p>
      <Button variant="danger" icon={Trash2} onClick={() => setAsking(true)}>
        Delete repo
      </Button>
      {asking && (
        <DeleteDialog
          title={`Delete ${repo.name}?`}
          lead={lead}
          onDelete={remove}
          onClose={() => setAsking(false)}
        />
      )}
    </div>
  );
}

function RepoEditor({ repo }: { repo: Repo }): ReactNode {
  // The form compares with the repo as it was shown, and starts afresh after each save.
  const [shown, setShown] = useState({ repo, saves: 0 });
  function onSaved(saved: Repo): void {
    setShown({ repo: saved, saves: shown.saves + 1 });
    toast("Saved");
    document.querySelector("h1")?.scrollIntoView({ block: "center" });
  }
  return (
    <>
      <Environment repo={repo} />
      <Section title="Access and rules" lead="Each task pushes to a branch of its own, and to no other.">
        <fieldset disabled={!useIsAdmin()} className="min-w-0">
          <RepoForm withRules key={shown.saves} repo={shown.repo} onSaved={onSaved} />
        </fieldset>
      </Section>
      {useIsAdmin() && <Forge repoId={repo.id} />}
      <Registries repo={repo} />
      <RepoAgentConfig repo={repo} />
      <RepoExtensions repo={repo} />
      <Secrets repoId={repo.id} />
      {useIsAdmin() && <DeleteRepo repo={repo} />}
    </>
  );
}

export function RepoPage(): ReactNode {
  const query = useRepo(usePathId());
  return (
    <Page narrow title={query.data?.name ?? "Repo"} lead={query.data?.url}>
      <Loaded query={query}>
        {(repo) => (
          <>
            <AccessTest repo={repo}>
              <ButtonLink href={`/new-task?repo=${repo.id}`} icon={Plus}>
                New task here
              </ButtonLink>
            </AccessTest>
            <RepoEditor key={repo.id} repo={repo} />
          </>
        )}
      </Loaded>
    </Page>
  );
}
