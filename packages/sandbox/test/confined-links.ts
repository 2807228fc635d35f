import { readdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { expect, test } from "vitest";
import { outputOf, type Subject, sh, startOwn, tempFolder } from "./support.ts";

/** For the drivers whose mounts are made by the machine's own kernel. */
export function testConfinedLinks(subject: Subject): void {
  test("a confined path that became a link, or is gone, makes the machine mount and create nothing", async () => {
    const outside = await tempFolder();
    await writeFile(join(outside, "canary"), "of the machine");
    const diskId = crypto.randomUUID();
    const start = (readOnly: string[], masked: string[]): ReturnType<typeof startOwn> =>
      startOwn(subject.driver, { diskId, confinement: { readOnly, masked } });
    await sh(await start([], []), `ln -s '${outside}' link`);
    await expect(start(["/workspace/link/canary"], [])).rejects.toThrow("leads through a link");
    await expect(start([], ["/workspace/link/new"])).rejects.toThrow("leads through a link");
    expect(await readdir(outside)).toEqual(["canary"]);
    expect(await outputOf(await start(["/workspace/gone/a"], ["/workspace/b"]), "ls -A")).toBe("link");
  });
}
