import "reflect-metadata";
import { KeyObject, randomUUID, webcrypto } from "node:crypto";
import { isIP } from "node:net";
import { createSecureContext, type SecureContext } from "node:tls";
import * as x509 from "@peculiar/x509";
import type { Authority } from "./authority.ts";

const DAY_MS = 24 * 60 * 60_000;
const AUTHORITY_DAYS = 3650;
const HOST_DAYS = 7;
const ALGORITHM = { name: "ECDSA", namedCurve: "P-256", hash: "SHA-256" };

/** From a day ago, since a virtual machine's clock can lag. */
function validFor(days: number): { notBefore: Date; notAfter: Date } {
  return { notBefore: new Date(Date.now() - DAY_MS), notAfter: new Date(Date.now() + days * DAY_MS) };
}

export async function createAuthority(): Promise<Authority> {
  const keys = await webcrypto.subtle.generateKey(ALGORITHM, false, ["sign", "verify"]);
  const root = await x509.X509CertificateGenerator.createSelfSigned({
    name: `CN=Nightjar proxy ${randomUUID()}`,
    keys,
    signingAlgorithm: ALGORITHM,
    ...validFor(AUTHORITY_DAYS),
    extensions: [
      new x509.BasicConstraintsExtension(true, 0, true),
      new x509.KeyUsagesExtension(x509.KeyUsageFlags.keyCertSign, true),
      await x509.SubjectKeyIdentifierExtension.create(keys.publicKey),
    ],
  });

  async function issue(host: string): Promise<SecureContext> {
    const { publicKey, privateKey } = await webcrypto.subtle.generateKey(ALGORITHM, true, ["sign", "verify"]);
    const certificate = await x509.X509CertificateGenerator.create({
      subject: "O=Nightjar proxy",
      issuer: root.subject,
      publicKey,
      signingKey: keys.privateKey,
      signingAlgorithm: ALGORITHM,
      ...validFor(HOST_DAYS),
      // Python's strict checking wants all of these.
      extensions: [
        new x509.SubjectAlternativeNameExtension([{ type: isIP(host) === 0 ? "dns" : "ip", value: host }]),
        new x509.BasicConstraintsExtension(false, undefined, true),
        new x509.KeyUsagesExtension(x509.KeyUsageFlags.digitalSignature, true),
        new x509.ExtendedKeyUsageExtension([x509.ExtendedKeyUsage.serverAuth]),
        await x509.AuthorityKeyIdentifierExtension.create(keys.publicKey),
      ],
    });
    const key = KeyObject.from(privateKey).export({ type: "pkcs8", format: "pem" });
    // With no roots named, each context would load all that the worker trusts.
    return createSecureContext({ cert: certificate.toString("pem"), key, ca: [] });
  }

  const issued = new Map<string, { at: number; context: Promise<SecureContext> }>();
  return {
    certificate: root.toString("pem"),
    contextFor(host: string): Promise<SecureContext> {
      const known = issued.get(host);
      if (known && Date.now() - known.at < DAY_MS) return known.context;
      const context = issue(host);
      issued.set(host, { at: Date.now(), context });
      return context;
    },
  };
}
