import type { Plugin, PluginOffer, PluginOffers, PreviewPluginsRequest } from "@nightjar/protocol";
import { useMutation, useQuery } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import { api } from "../lib/api.ts";
import { plural, shortCommit } from "../lib/format.ts";
import { Button } from "../ui/button.tsx";
import { Dialog } from "../ui/dialog.tsx";
import { Input } from "../ui/fields.tsx";
import { FieldRow, Form, MoreFields } from "../ui/form.tsx";
import { Badge, Notice } from "../ui/notice.tsx";
import { Loading, Nothing } from "../ui/states.tsx";

const MAX_SHOWN = 20;

interface Target {
  repoId: string;
  enabled: Plugin[];
  onEnabled(): Promise<unknown>;
}

interface Found extends Target {
  source: PreviewPluginsRequest;
  offers: PluginOffers;
}

function Offer({
  offer,
  offers: { commit },
  source,
  repoId,
  enabled,
  onEnabled,
}: Found & { offer: PluginOffer }): ReactNode {
  const { name, description, url, isWanted, problem } = offer;
  const enable = useMutation({
    // At the commit that was listed, and not at whatever has been pushed since.
    mutationFn: () =>
      api.agentConfig.enablePlugin(repoId, { ...source, ref: commit ?? undefined, name }).then(onEnabled),
  });
  const present = enabled.find((plugin) => plugin.name === name);
  const isCurrent = present && (enable.isSuccess || present.commit === (url ? offer.ref : commit));
  const verb = present ? "Update" : "Enable";
  const failure = problem ?? enable.error?.message;
  return (
    <li className="flex items-center gap-3 px-3 py-2">
      <div className="wrap-anywhere min-w-0 flex-1 space-y-0.5">
        <p className="flex flex-wrap items-center gap-x-2 font-medium">
          {name} {isWanted && <Badge tone="accent">The repo's settings ask for it</Badge>}
        </p>
        <p className="line-clamp-2 text-muted text-xs">{description}</p>
        {url && <p className="text-muted text-xs">From {url}</p>}
        {failure && (
          <p role={problem ? undefined : "alert"} className="text-bad text-xs">
            {failure}
          </p>
        )}
      </div>
      {isCurrent && <Badge tone="good">Enabled</Badge>}
      {!isCurrent && !problem && (
        <Button aria-label={`${verb} ${name}`} busy={enable.isPending} onClick={() => enable.mutate()}>
          {verb}
        </Button>
      )}
    </li>
  );
}

function Offers(found: Found): ReactNode {
  const { commit, plugins, problems } = found.offers;
  const [search, setSearch] = useState("");
  const matching = plugins
    .filter(({ name, description }) =>
      `${name} ${description}`.toLowerCase().includes(search.trim().toLowerCase()),
    )
    .sort((a, b) => Number(b.isWanted) - Number(a.isWanted));
  const where = found.source.url ? "there" : "in this repo";
  return (
    <>
      {problems.length > 0 && <Notice tone="warn">{problems.join("\n")}</Notice>}
      {plugins.length === 0 ? (
        <Nothing>There is no plugin or marketplace {where}.</Nothing>
      ) : (
        <p className="font-medium text-[0.8125rem]">
          {plural(plugins.length, "plugin")} {where}, at <code>{shortCommit(commit ?? "")}</code>
        </p>
      )}
      {plugins.length > MAX_SHOWN && (
        <Input
          name="search"
          type="search"
          label="Search"
          value={search}
          onChange={({ target }) => setSearch(target.value)}
        />
      )}
      <ul className="divide-y rounded-lg border empty:hidden">
        {matching.slice(0, MAX_SHOWN).map((offer) => (
          <Offer key={offer.name} offer={offer} {...found} />
        ))}
      </ul>
      {matching.length > MAX_SHOWN && (
        <p className="text-muted text-xs">{matching.length - MAX_SHOWN} more. Search to find them.</p>
      )}
    </>
  );
}

export function PluginDialog({ onClose, ...target }: Target & { onClose(): void }): ReactNode {
  const [source, setSource] = useState<PreviewPluginsRequest & { searches: number }>({ searches: 0 });
  const { searches, ...request } = source;
  const query = useQuery({
    queryKey: ["plugin-offers", target.repoId, searches],
    queryFn: () => api.agentConfig.previewPlugins(target.repoId, request),
    ...{ gcTime: 0, retry: false, staleTime: "static" },
  });
  const find = (wanted: PreviewPluginsRequest): void => setSource({ ...wanted, searches: searches + 1 });
  const known = [
    ...(request.url ? [] : (query.data?.marketplaces ?? [])),
    ...target.enabled.flatMap(({ url }) => (url ? { url, ref: null } : [])),
  ];
  const suggested = [...new Map(known.map((each) => [each.url, each])).values()].filter(
    ({ url }) => url !== request.url,
  );
  const actions = (
    <Button type="submit" variant="primary" busy={query.isFetching}>
      Find plugins
    </Button>
  );
  return (
    <Dialog
      title="Add or update plugins"
      lead="A plugin's hooks and servers run for every task on this repo."
      onClose={onClose}
    >
      <Form
        request={{ error: query.error, isPending: false }}
        onSubmit={(values) =>
          find({ url: values.text("url"), ref: values.text("ref"), token: values.text("token") })
        }
        actions={actions}
      >
        <Input
          key={`url ${request.url}`}
          name="url"
          code
          label="Git URL of a marketplace or a plugin"
          hint="Leave it empty for this repo's own."
          defaultValue={request.url}
        />
        <MoreFields
          key={`more ${request.url}`}
          title="Version and access"
          fields={["ref", "token"]}
          look="quiet"
        >
          <FieldRow>
            <Input
              name="ref"
              code
              label="Branch, tag or commit"
              placeholder="The default branch"
              defaultValue={request.ref}
            />
            <Input
              name="token"
              code
              type="password"
              label="Token"
              hint="For a private URL. It is not kept."
              defaultValue={request.token}
            />
          </FieldRow>
        </MoreFields>
      </Form>
      <div className="mt-4 space-y-3 border-t pt-4 empty:hidden">
        {suggested.map(({ url, ref }) => (
          <button
            key={url}
            type="button"
            className="wrap-anywhere block text-left text-accent text-xs hover:underline"
            onClick={() => find({ url, ref: ref ?? undefined })}
          >
            Look in {url}
          </button>
        ))}
        {query.data ? (
          <Offers key={searches} {...target} source={request} offers={query.data} />
        ) : (
          !query.error && <Loading />
        )}
      </div>
    </Dialog>
  );
}
