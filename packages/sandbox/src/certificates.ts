import { X509Certificate } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { getCACertificates, setDefaultCACertificates } from "node:tls";
import { type Configuration, certificatesIn, SYSTEM_BUNDLES } from "@nightjar/guest";
import { messageOf } from "./deadline.ts";
import { proxyAuthority } from "./proxy/authority.ts";

let roots: Promise<Map<string, string>> | undefined;

/** The roots that the worker trusts, so that a mirror with a private CA works in a sandbox too. */
export async function sandboxCertificates(): Promise<Pick<Configuration, "caBundle" | "extraCas">> {
  const pems = [...(await trustedRoots()).values()];
  const bundledCount = distinct(getCACertificates("bundled")).size;
  return { caBundle: pems.join(""), extraCas: pems.slice(bundledCount).join("") };
}

/**
 * Makes this process and its later sandboxes trust the same roots, those in `caFile` among them. WebFetch
 * needs the proxy's own, to reach a host that has a secret.
 */
export async function trustCertificates(caFile: string | null): Promise<void> {
  const added = distinct(caFile === null ? [] : await readCaFile(caFile));
  const all = await trustedRoots();
  for (const [key, pem] of added) all.set(key, pem);
  setDefaultCACertificates([...all.values()]);
}

async function readCaFile(file: string): Promise<string[]> {
  try {
    const bytes = await readFile(file);
    const text = bytes.toString(bytes[0] === 0xff ? "utf16le" : "utf8");
    const pems = [...certificatesIn(text).values()];
    // Windows exports a single certificate as DER.
    return (pems.length > 0 ? pems : [bytes]).map((one) => new X509Certificate(one).toString());
  } catch (error) {
    const isUnreadable = (error as NodeJS.ErrnoException).syscall !== undefined;
    const fault = isUnreadable ? `cannot be read (${messageOf(error)})` : "is not a PEM file of certificates";
    throw new Error(`NIGHTJAR_CA_FILE names ${file}, which ${fault}.`);
  }
}

function trustedRoots(): Promise<Map<string, string>> {
  roots ??= proxyAuthority().then(({ certificate }) =>
    distinct([
      ...getCACertificates("bundled"),
      ...getCACertificates("system"),
      ...getCACertificates("extra"),
      ...SYSTEM_BUNDLES.filter(existsSync).map((file) => readFileSync(file, "utf8")),
      certificate,
    ]),
  );
  return roots;
}

function distinct(texts: string[]): Map<string, string> {
  return certificatesIn(texts.join("\n"));
}
