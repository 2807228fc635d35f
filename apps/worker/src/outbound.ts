import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { ServiceSettings } from "@nightjar/protocol";
import { normalizeHost, sandboxCertificates, trustCertificates, UpstreamProxy } from "@nightjar/sandbox";
import type { Destination } from "@nightjar/sandbox/contract";
import { Agent, getGlobalDispatcher, Pool, ProxyAgent, setGlobalDispatcher } from "undici";

/** Null for a URL that is not of the web. */
export function destinationOf(url: URL): Destination | null {
  const host = normalizeHost(url.hostname);
  if (host === null || !["http:", "https:"].includes(url.protocol)) return null;
  return { host, port: Number(url.port || (url.protocol === "https:" ? 443 : 80)) };
}

/** Points the process's own fetch and git at the company's proxy and CA, until the result is disposed of. */
export async function configureOutbound(settings: ServiceSettings): Promise<Disposable> {
  const { upstreamProxy, caFile, dataDir } = settings;
  const proxy = upstreamProxy && new UpstreamProxy(upstreamProxy);
  await trustCertificates(caFile);
  const undo = new DisposableStack();
  if (caFile !== null) {
    // Git takes one file, in place of the system's.
    const bundle = join(dataDir, "ca-bundle.pem");
    await mkdir(dataDir, { recursive: true, mode: 0o700 });
    await writeFile(bundle, (await sandboxCertificates()).caBundle);
    setVariables({ GIT_SSL_CAINFO: bundle, GIT_PROXY_SSL_CAINFO: bundle }, undo);
  }
  if (proxy) {
    const { url } = upstreamProxy;
    // For git. No driver passes these on to a sandbox.
    setVariables({ http_proxy: url, https_proxy: url, no_proxy: proxy.noProxy }, undo);
    undo.adopt(getGlobalDispatcher(), setGlobalDispatcher);
    setGlobalDispatcher(dispatcherFor(proxy));
  }
  return undo;
}

function dispatcherFor(proxy: UpstreamProxy): Agent {
  return new Agent({
    factory(origin, options) {
      const destination = destinationOf(new URL(origin));
      if (destination && !proxy.carries(destination)) return new Pool(origin, options);
      return new ProxyAgent({ uri: proxy.origin, token: proxy.authorization });
    },
  });
}

function setVariables(variables: Record<string, string>, undo: DisposableStack): void {
  for (const [name, value] of Object.entries(variables)) {
    undo.adopt(process.env[name], (before) => {
      if (before === undefined) delete process.env[name];
      else process.env[name] = before;
    });
    process.env[name] = value;
  }
}
