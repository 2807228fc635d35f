/** A Node that brings its own OpenSSL looks for the system's roots under its own prefix, and misses these. */
export const SYSTEM_BUNDLES = ["/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt"];

const CERTIFICATE = /-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g;

/** Each distinct certificate as PEM, by its base64. */
export function certificatesIn(text: string): Map<string, string> {
  const pems = text.match(CERTIFICATE) ?? [];
  return new Map(pems.map((pem) => [pem.replace(/-----.*?-----|\s/g, ""), `${pem}\n`]));
}
