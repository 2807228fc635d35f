import { readFile, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { execa } from "execa";
import { GIT_LIMITS } from "./limits.ts";
import { withTemporaryFolder } from "./temporary.ts";

export type DeployKey = { ok: true; privateKey: string; publicKey: string } | { ok: false; message: string };

const KEY_BLOCK = /-----BEGIN ((?:\w+ )?PRIVATE KEY)-----(.*?)-----END \1-----/s;
const HAS_PASSPHRASE =
  'The key has a passphrase. Remove it from a copy with "ssh-keygen -p", or let Nightjar make a key.';
const NOT_A_KEY =
  "That is not a private key that SSH can read. Paste the whole file, from its BEGIN line to its END line.";

function refuse(message: string): DeployKey {
  return { ok: false, message };
}

/** Makes an ed25519 pair, or finds the public half of a pasted key. */
export async function makeDeployKey(privateKey?: string): Promise<DeployKey> {
  if (privateKey === undefined) return runKeygen(null);
  if (/^\s*(ssh|ecdsa|sk)-\S+ AAAA/.test(privateKey)) {
    return refuse("That is a public key. Paste the private one: the file without .pub.");
  }
  const [, label, body] = KEY_BLOCK.exec(privateKey) ?? [];
  if (!label || !body) return refuse(NOT_A_KEY);
  if (label.startsWith("ENCRYPTED") || body.includes(",ENCRYPTED")) return refuse(HAS_PASSPHRASE);
  // Pasting indents lines, changes their endings or joins them, and SSH accepts none of that.
  return runKeygen(
    [`-----BEGIN ${label}-----`, ...body.trim().split(/\s+/), `-----END ${label}-----\n`].join("\n"),
  );
}

function runKeygen(pasted: string | null): Promise<DeployKey> {
  return withTemporaryFolder(tmpdir(), async (folder) => {
    const keygen = execa({ cwd: folder, stdin: "ignore", reject: false, timeout: GIT_LIMITS.listMs });
    const file = join(folder, "key");
    if (pasted) await writeFile(file, pasted, { mode: 0o600 });
    else await keygen("ssh-keygen", ["-q", "-t", "ed25519", "-N", "", "-C", "nightjar", "-f", "key"]);
    const read = await keygen("ssh-keygen", ["-y", "-P", "", "-f", "key"]);
    if (read.code === "ENOENT")
      return refuse("Deploy keys need ssh-keygen. Install OpenSSH's client on the server.");
    if (read.failed) return refuse(read.stderr.includes("passphrase") ? HAS_PASSPHRASE : NOT_A_KEY);
    // A pasted key's comment can hold any bytes.
    const [type, key] = read.stdout.split(/\s/);
    return { ok: true, privateKey: await readFile(file, "utf8"), publicKey: `${type} ${key} nightjar` };
  });
}
