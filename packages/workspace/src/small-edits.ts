import { posix } from "node:path";
import type { Checkpoint } from "@nightjar/protocol";
import type { NoticedPath } from "@nightjar/sandbox/contract";
import type { Capture } from "./contract.ts";
import { gitObject, packOf } from "./git-objects.ts";
import type { Hides } from "./hidden-files.ts";
import { GIT_LIMITS } from "./limits.ts";
import type { ObjectReader } from "./object-reader.ts";
import type { TaskStore } from "./task-store.ts";
import { type TextEdit, textPatch } from "./text-patch.ts";
import { type Folder, TreeEditor } from "./tree-editor.ts";
import type { WorkspaceGit } from "./workspace-git.ts";

/** Git stores and prints such a name as it is, and no system reads it as one of git's own. */
const PLAIN_NAME = /^(?!\.git|\.\.?$)[\w.@+$=,()[\]-]+$/i;
const CONVERTS_CONTENT = /filter|ident|encoding/;
/** Git takes one at every `git status`, and moving it into place is noticed under the other name. */
const GIT_LOCK = /^\.git\/.*\.lock$/s;

export const NEEDS_SCAN = Symbol("needs a scan");

export interface Scene {
  workspace: WorkspaceGit;
  previous: Checkpoint;
  hides: Hides;
}

/**
 * Makes a checkpoint from a few text files that were written, without starting git, and so in a time that does not
 * grow with the repo. Whatever git might store otherwise than byte for byte is left to a scan.
 */
export class SmallEdits {
  private readonly task: TaskStore;
  private readonly reader: ObjectReader;
  private readonly trees: TreeEditor;
  /** Bytes by path. Only a scan knows the task's totals, to which an edited file adds its whole size. */
  private unscanned = new Map<string, number>();

  constructor(task: TaskStore, reader: ObjectReader) {
    this.task = task;
    this.reader = reader;
    this.trees = new TreeEditor(reader);
  }

  /** Null when the noticed paths are as `previous` has them. */
  async capture(noticed: NoticedPath[], scene: Scene): Promise<Capture | null | typeof NEEDS_SCAN> {
    const paths = noticed.filter(({ path, kind }) => !(kind === "gone" && GIT_LOCK.test(path)));
    if (paths.length > 0 && scene.previous.leftOut.length > 0) return NEEDS_SCAN;
    const edits: TextEdit[] = [];
    for (const each of paths.toSorted((a, b) => (a.path < b.path ? -1 : 1))) {
      const edit = await this.editAt(each, scene);
      if (edit === NEEDS_SCAN) return edit;
      if (edit) edits.push(edit);
    }
    const ignored = await scene.workspace.ignoredOf(
      edits.flatMap(({ path, blob }) => (blob.base ? [] : path)),
    );
    const kept = edits.filter(({ path }) => !ignored.has(path));
    return kept.length > 0 ? this.store(kept, scene.previous) : null;
  }

  private async editAt(
    noticed: NoticedPath,
    { previous, hides }: Scene,
  ): Promise<TextEdit | null | typeof NEEDS_SCAN> {
    const { path } = noticed;
    const isPlain = path.split("/").every((name) => PLAIN_NAME.test(name)) && !hides(path);
    const folders = isPlain && (await this.trees.foldersTo(previous.tree, path));
    if (!folders) return NEEDS_SCAN;
    const before = folders.at(-1)?.entries.get(posix.basename(path));
    if (noticed.kind !== "file") return noticed.kind === "gone" && !before ? null : NEEDS_SCAN;

    const mode = noticed.isExecutable ? "100755" : "100644";
    const blob = gitObject("blob", Buffer.from(noticed.base64, "base64"));
    if ((before && before.mode !== mode) || (await this.mayConvert(folders, blob.bytes))) return NEEDS_SCAN;
    if (!before) return { path, mode, blob: { ...blob, base: null } };
    if (before.id === blob.id) return null;
    const bytes = await this.reader.read(before.id, GIT_LIMITS.smallFileBytes);
    return bytes ? { path, mode, blob: { ...blob, base: { id: before.id, bytes } } } : NEEDS_SCAN;
  }

  /** Any attributes may ask for line endings to be changed, and only a few for more than that. */
  private async mayConvert(folders: Folder[], content: Buffer): Promise<boolean> {
    for (const { id } of folders.flatMap(({ entries }) => entries.get(".gitattributes") ?? [])) {
      const attributes = !content.includes("\r") && (await this.reader.read(id, GIT_LIMITS.smallFileBytes));
      if (!attributes || CONVERTS_CONTENT.test(attributes.toString())) return true;
    }
    return false;
  }

  private async store(edits: TextEdit[], previous: Checkpoint): Promise<Capture | typeof NEEDS_SCAN> {
    const { limits } = this.task;
    const blobs = edits.map(({ blob }) => blob);
    const unscanned = new Map(this.unscanned);
    for (const { path, blob } of edits) unscanned.set(path, blob.bytes.length);
    const bytes = unscanned.values().reduce((sum, size) => sum + size, 0);
    const isTooLarge = blobs.some((blob) => blob.bytes.length > limits.fileBytes);
    if (isTooLarge || unscanned.size > GIT_LIMITS.unscannedFiles || bytes > GIT_LIMITS.unscannedBytes)
      return NEEDS_SCAN;
    const described = edits.flatMap((edit) => textPatch(edit) ?? []);
    const patch = Buffer.concat(described.map((each) => each.patch));
    if (described.length < edits.length || patch.length > limits.patchBytes) return NEEDS_SCAN;

    const trees = await this.trees.withFiles(
      previous.tree,
      edits.map(({ path, mode, blob }) => [path, { mode, id: blob.id }]),
    );
    const objects = [...blobs, ...trees];
    const pack = packOf(objects);
    await this.task.keep(objects, pack);
    this.unscanned = unscanned;
    const { head, headBranch, leftOut } = previous;
    const checkpoint = { tree: trees.at(-1)?.id ?? previous.tree, head, headBranch, leftOut };
    return { checkpoint, pack, patch, files: described.map(({ file }) => file) };
  }
}
