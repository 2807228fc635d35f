// `npm run package [-- FOLDER]`: writes the service's tarball and the SDK's, and prints their paths.
import { mkdirSync, mkdtempDisposableSync, renameSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { execaSync } from "execa";
import { ROOT } from "../root.js";
import { filesAt } from "./files.ts";
import { layOutSdkPackage } from "./sdk.ts";
import { layOutServicePackage } from "./service.ts";

interface Packed {
  filename: string;
  files: { path: string }[];
}

function pack(layOut: (target: string) => void, destination: string): string {
  using staging = mkdtempDisposableSync(join(tmpdir(), "nightjar-package-"));
  using drafts = mkdtempDisposableSync(join(destination, ".draft-"));
  layOut(staging.path);
  const { stdout } = execaSync("npm", ["pack", "--json", "--pack-destination", drafts.path], {
    cwd: staging.path,
  });
  const [{ filename, files }] = Object.values(JSON.parse(stdout)) as [Packed];
  const lost = new Set(filesAt(staging.path)).difference(new Set(files.map(({ path }) => path)));
  if (lost.size > 0) throw new Error(`npm leaves these out of a package: ${[...lost].join(", ")}`);
  renameSync(join(drafts.path, filename), join(destination, filename));
  return join(destination, filename);
}

const destination = resolve(process.argv[2] ?? join(ROOT, "dist"));
mkdirSync(destination, { recursive: true });
for (const layOut of [layOutServicePackage, layOutSdkPackage]) console.log(pack(layOut, destination));
