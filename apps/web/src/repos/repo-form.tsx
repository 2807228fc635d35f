import type { Repo } from "@nightjar/protocol";
import { useMutation, useQueryClient } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import { api } from "../lib/api.ts";
import type { FormValues } from "../lib/form-values.ts";
import { useIdempotency } from "../lib/hooks.ts";
import { useRepo, useRepos, useSystem } from "../lib/queries.ts";
import { SettingsFields, saveSettings } from "../policy/settings-fields.tsx";
import { Choice, Input, Radios, TextArea } from "../ui/fields.tsx";
import { FieldRow, Form, MoreFields } from "../ui/form.tsx";
import { Link } from "../ui/link.tsx";
import { Notice } from "../ui/notice.tsx";
import { repoChanges, trustChange } from "./repo-request.ts";
import { TeamFields, teamChanges } from "./team-fields.tsx";
import { reposAt } from "./twins.ts";

const CREDENTIALS = {
  none: { label: "None", hint: "For a local path" },
  token: { label: "Token", hint: "For an HTTPS URL" },
  deployKey: { label: "Deploy key", hint: "For an SSH URL" },
};

function CredentialFields({ saved }: { saved: Repo["credential"] }): ReactNode {
  const [type, setType] = useState<keyof typeof CREDENTIALS>(saved?.type ?? "none");
  const isSaved = type === saved?.type;
  return (
    <>
      <Radios
        legend="Credential"
        name="credentialType"
        options={CREDENTIALS}
        value={type}
        onChange={setType}
      />
      {type === "token" && (
        <FieldRow>
          <Input
            code
            name="credential.token"
            label="Access token"
            type="password"
            autoComplete="new-password"
            required={!isSaved}
            hint={
              isSaved
                ? "Leave it blank to keep the saved token."
                : "It must be able to push. Stored encrypted."
            }
          />
          <Input
            code
            name="credential.username"
            label="User name"
            hint="Only if your forge wants one. Saved along with a new token."
          />
        </FieldRow>
      )}
      {type === "deployKey" && (
        <TextArea
          code
          name="credential.privateKey"
          label="Private key"
          hint={
            isSaved
              ? "Leave it blank to keep the saved key."
              : "Leave it blank, and Nightjar makes a pair and shows you the public half."
          }
        />
      )}
      {type === "deployKey" && isSaved && (
        <Choice name="newKeyPair" label="Replace the saved key with a new pair" />
      )}
    </>
  );
}

function RuleFields({ repo }: { repo: Repo }): ReactNode {
  const latest = useRepo(repo.id).data ?? repo;
  return (
    <MoreFields title="Trust, rules and hosts" fields={["settings", "trusted"]} wantsOpen>
      <Choice
        name="trusted"
        label="Trust this repo's own settings"
        hint="Lets .claude/settings.json on its default branch allow commands and hosts, and its dev container build an image outside the sandbox. Otherwise its files can only restrict."
        defaultChecked={repo.trusted}
      />
      <SettingsFields layer="repo" saved={latest.settings} />
    </MoreFields>
  );
}

function AlreadyRegistered({ url, ownId }: { url: string; ownId?: string }): ReactNode {
  const twin = reposAt(url, useRepos().data ?? []).findLast(({ id }) => id !== ownId);
  if (!twin) return null;
  return (
    <Notice tone="warn">
      This repo is also registered as{" "}
      <Link href={`/repos/${twin.id}`} className="link">
        {twin.name}
      </Link>
      . If you want both, each with its own settings, give this one another name.
    </Notice>
  );
}

interface RepoFormProps {
  repo?: Repo;
  withRules?: boolean;
  onSaved?(repo: Repo): void;
}

export function RepoForm({ repo, withRules, onSaved }: RepoFormProps): ReactNode {
  const folders = useSystem().data?.localRepoFolders ?? [];
  const queryClient = useQueryClient();
  const [url, setUrl] = useState(repo?.url ?? "");
  const once = useIdempotency();
  const save = useMutation({
    async mutationFn(values: FormValues): Promise<Repo> {
      const saved = await saveSettings(
        values,
        async () => repo && (await api.getRepo(repo.id)).settings,
        (settings) => {
          const changes = {
            ...repoChanges(values, repo),
            ...teamChanges(values, repo),
            ...(repo && withRules && trustChange(values, repo)),
            settings,
          };
          const request = { ...changes, url: values.raw("url") };
          return repo ? api.updateRepo(repo.id, changes) : api.createRepo(request, once(request));
        },
      );
      void queryClient.resetQueries({ queryKey: ["access", saved.id] });
      await queryClient.invalidateQueries({ queryKey: ["repos"] });
      return saved;
    },
    onSuccess: (saved) => onSaved?.(saved),
  });
  const where =
    folders.length > 0 ? `, or a path under ${folders.join(" or ")}. Its working tree is never touched` : "";
  return (
    <Form request={save} onSubmit={save.mutate} confirm={repo ? "Save changes" : "Register repo"}>
      <FieldRow>
        <Input
          code
          name="url"
          label="URL or path"
          hint={`An HTTPS or SSH URL${where}.`}
          placeholder="git@example.com:team/app.git"
          required
          value={url}
          onChange={(event) => setUrl(event.target.value)}
        />
        <Input name="name" label="Name" hint="Taken from the URL if blank." defaultValue={repo?.name} />
      </FieldRow>
      {(repo || (!save.isPending && !save.isSuccess)) && <AlreadyRegistered url={url} ownId={repo?.id} />}
      <CredentialFields saved={repo?.credential ?? null} />
      <TeamFields repo={repo} wantsOpen={withRules} />
      {repo && withRules && <RuleFields repo={repo} />}
    </Form>
  );
}
