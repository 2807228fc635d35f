import { FORGE_WORDS, type ForgeType, type RepoForge } from "@nightjar/protocol";
import { useQuery, useQueryClient } from "@tanstack/react-query";
import { RotateCw } from "lucide-react";
import { type ReactNode, useState } from "react";
import { toast } from "sonner";
import { api } from "../lib/api.ts";
import { Button } from "../ui/button.tsx";
import { Notice } from "../ui/notice.tsx";
import { Section } from "../ui/section.tsx";
import { Loaded } from "../ui/states.tsx";
import { ForgeForm } from "./forge-form.tsx";
import { TriggerActivity, WebhookSteps } from "./forge-triggers.tsx";

const ACTIVITY_EVERY_MS = 5000;

function ForgeAccessTest({ repoId, type }: { repoId: string; type: ForgeType }): ReactNode {
  const { data, error, isFetching, refetch } = useQuery({
    // Under the key of git's test, so that a change to the repo repeats both.
    queryKey: ["access", repoId, "forge"],
    queryFn: () => api.testForgeAccess(repoId),
    staleTime: 60_000,
    refetchOnWindowFocus: false,
  });
  if (!data && !error) return <Notice tone="neutral" title={`Asking ${FORGE_WORDS[type]}…`} />;
  const ok = !error && data?.ok;
  const again = (
    <Button icon={RotateCw} busy={isFetching} onClick={() => refetch()}>
      Test the forge
    </Button>
  );
  return (
    <Notice
      tone={ok ? "good" : "bad"}
      title={ok ? `Tasks open pull requests on ${FORGE_WORDS[type]}` : "Nightjar cannot open pull requests"}
      actions={again}
    >
      {error?.message ?? data?.message}
    </Notice>
  );
}

export function Forge({ repoId }: { repoId: string }): ReactNode {
  const queryClient = useQueryClient();
  const queryKey = ["repos", repoId, "forge"];
  const query = useQuery({
    queryKey,
    queryFn: () => api.getForge(repoId),
    refetchInterval: ({ state }) => (state.data?.type ? ACTIVITY_EVERY_MS : false),
    gcTime: 0,
  });
  // The form starts afresh after each save, and so forgets a token that was typed.
  const [saves, setSaves] = useState(0);
  const onChanged = (forge: RepoForge): void => void queryClient.setQueryData(queryKey, forge);
  function onSaved(forge: RepoForge): void {
    onChanged(forge);
    setSaves(saves + 1);
    void queryClient.resetQueries({ queryKey: ["access", repoId] });
    toast("Saved");
  }
  return (
    <Section
      title="Pull requests"
      lead="Each task opens one, with its proof. It is a draft unless the checks hold, and Nightjar never merges."
    >
      <Loaded query={query}>
        {(forge) => (
          <>
            {forge.type && <ForgeAccessTest repoId={repoId} type={forge.type} />}
            <ForgeForm key={`${saves} ${forge.type}`} repoId={repoId} saved={forge} onSaved={onSaved} />
            {forge.type && forge.webhook && (
              <WebhookSteps
                repoId={repoId}
                type={forge.type}
                webhook={forge.webhook}
                isNew={forge.heardAt === null}
                onChanged={onChanged}
              />
            )}
            {forge.type && <TriggerActivity forge={forge} />}
          </>
        )}
      </Loaded>
    </Section>
  );
}
