import { existsSync, readFileSync } from "node:fs";
import { getCACertificates } from "node:tls";
import type { Configuration } from "@nightjar/guest";

/** A Node that brings its own OpenSSL looks for the system's roots under its own prefix, and misses these. */
const SYSTEM_BUNDLES = ["/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt"];
const CERTIFICATE = /-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g;

type Certificates = Pick<Configuration, "caBundle" | "extraCas">;

let cached: Certificates | undefined;

/** The roots that the worker trusts, so that a mirror with a private CA works in a sandbox too. */
export function workerCertificates(): Certificates {
  cached ??= collect();
  return cached;
}

function collect(): Certificates {
  const bundled = distinct(getCACertificates("bundled"));
  const all = distinct([
    ...bundled.values(),
    ...getCACertificates("system"),
    ...getCACertificates("extra"),
    ...SYSTEM_BUNDLES.filter(existsSync).flatMap(
      (file) => readFileSync(file, "utf8").match(CERTIFICATE) ?? [],
    ),
  ]);
  const pems = [...all.values()];
  return { caBundle: pems.join(""), extraCas: pems.slice(bundled.size).join("") };
}

function distinct(pems: string[]): Map<string, string> {
  return new Map(pems.map((pem) => [pem.replace(/\s/g, ""), `${pem.trim()}\n`]));
}
