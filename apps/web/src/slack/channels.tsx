import type { Repo, SlackChannel } from "@nightjar/protocol";
import { useMutation, useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { toast } from "sonner";
import { api } from "../lib/api.ts";
import { useRepos } from "../lib/queries.ts";
import { RepoOptions } from "../repos/repo-options.tsx";
import { Select } from "../ui/fields.tsx";
import { Section } from "../ui/section.tsx";
import { showError } from "../ui/show-error.ts";
import { Loaded, Nothing } from "../ui/states.tsx";
import { SLACK_KEY, useRefreshSlack } from "./shared.ts";

function ChannelField({ channel, repos }: { channel: SlackChannel; repos: Repo[] }): ReactNode {
  const { id, name, isPrivate, repoId } = channel;
  const refresh = useRefreshSlack();
  const save = useMutation({
    mutationFn: (chosen: string) => api.slack.setSlackChannel(id, { repoId: chosen || null }).then(refresh),
    onSuccess: () => toast(`Saved the default of #${name}`),
    onError: showError,
  });
  return (
    <Select
      name={id}
      label={`#${name}${isPrivate ? " (private)" : ""}`}
      value={save.isPending ? save.variables : (repoId ?? "")}
      onChange={({ target }) => save.mutate(target.value)}
    >
      <option value="">No default</option>
      <RepoOptions repos={repos} />
    </Select>
  );
}

export function Channels({ botName }: { botName: string }): ReactNode {
  const channels = useQuery({
    queryKey: [...SLACK_KEY, "channels"],
    queryFn: () => api.slack.listSlackChannels(),
  });
  const repos = useRepos();
  const fields = (items: SlackChannel[], all: Repo[]): ReactNode => (
    <div className="wrap-anywhere grid gap-4 sm:grid-cols-2">
      {items.map((channel) => (
        <ChannelField key={channel.id} channel={channel} repos={all} />
      ))}
    </div>
  );
  return (
    <Section
      title="Default repos"
      lead="For a mention that names no repo. Everyone in a channel can read the threads of its tasks."
    >
      <Loaded query={channels}>
        {({ items }) =>
          items.length === 0 ? (
            <Nothing>
              The app is in no channel yet. Write <code className="text-ink">/invite @{botName}</code> in one.
            </Nothing>
          ) : (
            <Loaded query={repos}>{(all) => fields(items, all)}</Loaded>
          )
        }
      </Loaded>
    </Section>
  );
}
