import { isAbsolute } from "node:path";
import {
  BranchName,
  type EnablePluginRequest,
  type PluginOffers,
  type PreviewPluginsRequest,
} from "@nightjar/protocol";
import { CONFIG_LIMITS, copyPlugin, findPlugins, type Offer } from "@nightjar/repo-config";
import { InvalidFieldError, type NewPlugin } from "@nightjar/store";
import { type PeekedCommit, parseRemoteUrl, type Remote } from "@nightjar/workspace";
import { ProblemError } from "../../../problem.ts";
import { lookAt } from "./look-at.ts";

const fileBytes = CONFIG_LIMITS.pluginBytes;

type Fetched = Omit<NewPlugin, "enabledBy">;

function originOf(url: string): string | undefined {
  return /^https?:/.test(url) ? URL.parse(url)?.origin : undefined;
}

/** Finds plugins for one repo, and copies them. The repo's own credential goes to the repo's own URL alone. */
export class PluginSources {
  readonly #own: Remote;
  readonly #request: PreviewPluginsRequest;
  readonly #localFolders: string[];

  constructor(own: Remote, request: PreviewPluginsRequest, localFolders: string[]) {
    this.#own = own;
    this.#request = request;
    this.#localFolders = localFolders;
  }

  offers(): Promise<PluginOffers> {
    return this.#browse(async ({ plugins, ...found }, { commit }) => ({
      ...{ ...found, commit },
      plugins: plugins.map(({ entry: _entry, ...offer }) => offer),
    }));
  }

  fetch(name: EnablePluginRequest["name"]): Promise<Fetched> {
    return this.#browse(async ({ plugins }, peeked, listedAt) => {
      const offer = plugins.find((each) => each.name === name);
      if (!offer) throw new InvalidFieldError("name", "is not a plugin that the source offers");
      const refuse = (why: string): Error => new ProblemError(422, `${name} cannot be enabled. ${why}`);
      if (offer.problem) throw refuse(offer.problem);
      if (offer.url === null) return this.#copy(offer, listedAt, peeked);
      // What a marketplace elsewhere says must not open this machine's folders.
      const parsed = await parseRemoteUrl(offer.url, isAbsolute(listedAt.url) ? this.#localFolders : []);
      if (!parsed.ok) throw refuse(parsed.message);
      if (!BranchName.nullable().safeParse(offer.ref).success) throw refuse("Its ref is not a valid name.");
      const remote = this.#remoteAt(parsed.url, listedAt.url);
      return lookAt(remote, { ref: offer.ref, fileBytes }, (found) => this.#copy(offer, remote, found));
    });
  }

  async #browse<Result>(
    use: (
      found: Awaited<ReturnType<typeof findPlugins>>,
      peeked: PeekedCommit,
      remote: Remote,
    ) => Promise<Result>,
  ): Promise<Result> {
    const { url, ref = null, token } = this.#request;
    const parsed = url === undefined ? null : await parseRemoteUrl(url, this.#localFolders);
    if (parsed && !parsed.ok) throw new InvalidFieldError("url", parsed.message);
    if (token && parsed?.kind !== "http") throw new InvalidFieldError("token", "needs an HTTP or HTTPS url");
    const remote = parsed ? this.#remoteAt(parsed.url, parsed.url) : this.#own;
    return lookAt(remote, { ref, fileBytes }, async (peeked) =>
      use(await findPlugins(peeked.files, parsed?.name ?? null), peeked, remote),
    );
  }

  #remoteAt(url: string, listedAt: string): Remote {
    if (url === this.#own.url) return this.#own;
    const { token } = this.#request;
    return {
      url,
      credential: token && originOf(url) === originOf(listedAt) ? { type: "token", token } : null,
    };
  }

  async #copy(
    { name, description, path, entry }: Offer,
    remote: Remote,
    { commit, files }: PeekedCommit,
  ): Promise<Fetched> {
    const copy = await copyPlugin(files, path);
    if (typeof copy === "string" || commit === null)
      throw new ProblemError(422, `${name} cannot be enabled. ${copy}`);
    return { name, description, path, entry, commit, url: remote === this.#own ? null : remote.url, ...copy };
  }
}
