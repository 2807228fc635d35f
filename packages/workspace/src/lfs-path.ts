import { existsSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { execa } from "execa";
import { GitError } from "./contract.ts";
import { readable, tryGit } from "./git.ts";
import { type LfsObject, objectPath } from "./lfs-format.ts";
import type { Download, LfsRemote, Upload } from "./lfs-remote.ts";
import { asOwnerOf } from "./local-repo.ts";

const WRITE = 'mkdir -p "$1" && cat >"$2.$$" && mv "$2.$$" "$2"';

/** The LFS folder of a repo registered by path, read and written with its owner's rights. */
export class LfsOnPath implements LfsRemote {
  private readonly path: string;

  constructor(path: string) {
    this.path = path;
  }

  async downloads(objects: LfsObject[], cancelSignal: AbortSignal): Promise<Download[]> {
    const { program, args, gitDir } = await this.locate();
    return objects.map((object) => ({
      object,
      async *open() {
        const file = join(gitDir, objectPath(object.oid));
        const child = execa(program, [...args, "cat", file], {
          cancelSignal,
          buffer: false,
          reject: false,
          stderr: "ignore",
        });
        try {
          yield* child.stdout;
          if ((await child).failed)
            throw new GitError("unreachable", 'The repo lacks their content: run "git lfs fetch" there.');
        } finally {
          child.kill();
        }
      },
    }));
  }

  async uploads(objects: LfsObject[], _branch: string, cancelSignal: AbortSignal): Promise<Upload[]> {
    const { program, args, gitDir } = await this.locate();
    return objects.flatMap((object) => {
      const target = join(gitDir, objectPath(object.oid));
      const send = async (inputFile: string): Promise<void> => {
        const command = [...args, "sh", "-c", WRITE, "sh", dirname(target), target];
        const { failed, stderr } = await execa(program, command, { inputFile, cancelSignal, reject: false });
        if (failed)
          throw new GitError("rejected", `The repo's LFS folder cannot be written: ${readable(stderr)}`);
      };
      return existsSync(target) ? [] : [{ object, send }];
    });
  }

  private async locate(): Promise<{ program: string; args: string[]; gitDir: string }> {
    const wrapper = await asOwnerOf(this.path).catch(() => null);
    const found = wrapper && (await tryGit(["-C", this.path, "rev-parse", "--git-common-dir"], { wrapper }));
    if (!wrapper || !found?.ok) throw new GitError("unreachable", `This worker cannot see ${this.path}.`);
    const [program = "env", ...args] = wrapper;
    return { program, args, gitDir: resolve(this.path, found.stdout.toString().trimEnd()) };
  }
}
