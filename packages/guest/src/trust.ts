import { createHash } from "node:crypto";
import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { certificatesIn, SYSTEM_BUNDLES } from "./pem.ts";
import type { Configuration } from "./wire.ts";

const BUNDLE_VARIABLES = [
  "SSL_CERT_FILE",
  "CURL_CA_BUNDLE",
  "GIT_SSL_CAINFO",
  "REQUESTS_CA_BUNDLE",
  "PIP_CERT",
  "CARGO_HTTP_CAINFO",
];
const JKS = { magic: 0xfeedfeed, version: 2, trustedCertificate: 2 };
/** Every trust store has this password. The format mixes the phrase into its checksum. */
const JKS_SALT = Buffer.concat([
  Buffer.from("changeit", "utf16le").swap16(),
  Buffer.from("Mighty Aphrodite"),
]);

interface Trust {
  variables: NodeJS.ProcessEnv;
  javaOptions: string[];
}

/** Writes the roots that the worker and the image trust, in each form that tools take. */
export async function writeTrust({ stateDir, caBundle, extraCas }: Configuration): Promise<Trust> {
  const own = await imageRoots(caBundle);
  const bundleFile = join(stateDir, "ca-bundle.pem");
  const extraFile = join(stateDir, "ca-extra.pem");
  const javaFile = join(stateDir, "ca-bundle.jks");
  // A full disk must not keep the sandbox from starting.
  await Promise.allSettled([
    writeFile(bundleFile, caBundle + own),
    writeFile(extraFile, extraCas + own),
    writeFile(javaFile, javaKeyStore(caBundle + own)),
  ]);
  return {
    variables: {
      ...Object.fromEntries(BUNDLE_VARIABLES.map((name) => [name, bundleFile])),
      NODE_EXTRA_CA_CERTS: extraFile,
    },
    javaOptions: [`-Djavax.net.ssl.trustStore=${javaFile}`, "-Djavax.net.ssl.trustStoreType=JKS"],
  };
}

/** Those that the worker lacks. A team's image often has the CA of its mirror. */
async function imageRoots(workerBundle: string): Promise<string> {
  const named = [...BUNDLE_VARIABLES, "NODE_EXTRA_CA_CERTS"].flatMap((name) => process.env[name] ?? []);
  const files = [...new Set([...SYSTEM_BUNDLES, ...named])];
  const texts = await Promise.all(files.map((file) => readFile(file, "utf8").catch(() => "")));
  const roots = certificatesIn(texts.join(""));
  for (const known of certificatesIn(workerBundle).keys()) roots.delete(known);
  return [...roots.values()].join("");
}

/** Java reads no PEM, and `keytool` would take a start of the JVM for each certificate. */
function javaKeyStore(bundle: string): Buffer {
  const integer = (value: number, bytes: 2 | 4): Buffer => {
    const buffer = Buffer.alloc(bytes);
    buffer.writeUIntBE(value, 0, bytes);
    return buffer;
  };
  const text = (value: string): Buffer[] => [integer(value.length, 2), Buffer.from(value)];
  const entries = [...certificatesIn(bundle).keys()].map((base64, index) => {
    const der = Buffer.from(base64, "base64");
    const head = [integer(JKS.trustedCertificate, 4), ...text(`root-${index}`)];
    const date = Buffer.alloc(8);
    return Buffer.concat([...head, date, ...text("X.509"), integer(der.length, 4), der]);
  });
  const header = [JKS.magic, JKS.version, entries.length].map((value) => integer(value, 4));
  const store = Buffer.concat([...header, ...entries]);
  return Buffer.concat([store, createHash("sha1").update(JKS_SALT).update(store).digest()]);
}
