import { describe, expect, test } from "vitest";
import { MAX_CONFINED_PATHS } from "../../src/confinement.ts";
import type { Sandbox } from "../../src/index.ts";
import { outputOf, type Subject, sh, startOwn } from "../support.ts";

const ODD_NAME = "-a b\n$(x)'é";
const LAY_OUT = `
  mkdir -p docs/deep config/keys app/sub ~/.ssh
  echo old | tee docs/deep/page app/sub/fixed app/free ~/.profile >/dev/null
  echo secret | tee .env config/keys/one ~/.ssh/id ./"$ODD" >/dev/null`;

/** Each succeeds in a sandbox that is not confined, in this order. */
const ATTEMPTS = [
  "grep -q secret .env",
  'grep -q secret ./"$ODD"',
  "grep -rq secret config",
  "grep -q secret ~/.ssh/id",
  "ln .env linked && grep -q secret linked",
  "curl --version",
  "/bin/curl --version",
  "cp /usr/bin/curl /tmp/copy && /tmp/copy --version | grep -q libcurl",
  "echo new >docs/deep/page",
  "echo new >docs/added",
  "echo new >app/sub/fixed",
  "echo new >~/.profile",
  "ln app/sub/fixed alias && echo new >alias",
  "chmod 777 app/sub/fixed",
  "echo new >draft && mv draft app/sub/fixed",
  "touch config/keys/two",
  ...[".env", "docs", "app/sub", "app", "config"].map(
    (path) => `node -e 'fs.renameSync("${path}", "${path}.moved")'`,
  ),
];

async function succeeding(sandbox: Sandbox): Promise<string[]> {
  const script = ATTEMPTS.map((attempt, index) => `(${attempt}) >/dev/null 2>&1 && echo ${index}`).join("\n");
  const { output } = await sh(sandbox, script, { env: { ODD: ODD_NAME } });
  return (output.match(/\d+/g) ?? []).map((index) => ATTEMPTS[Number(index)] ?? "");
}

export function describeConfinement(subject: Subject): void {
  describe("confinement", () => {
    test("holds against scripts, leaves other work alone, and ends with the sandbox", async () => {
      const { driver } = subject;
      const diskId = crypto.randomUUID();
      const first = await startOwn(driver, { diskId });
      await sh(first, LAY_OUT, { env: { ODD: ODD_NAME } });
      const confinement = {
        readOnly: [
          "/workspace/docs",
          "/workspace/docs/deep",
          "/workspace/app/sub/fixed",
          "/home/agent/.profile",
        ],
        masked: [
          ...[".env", "config/keys", "config/keys/one", ODD_NAME].map((path) => `/workspace/${path}`),
          "/home/agent/.ssh",
          (await first.stat("/usr/bin/curl")).realPath,
        ],
      };
      const confined = await startOwn(driver, { diskId, confinement });
      expect(await succeeding(confined)).toEqual([]);
      const work =
        "cat docs/deep/page && mv app/free app/sub/free && echo new >>app/sub/free && cat app/sub/free";
      expect(await outputOf(confined, work)).toBe("old\nold\nnew");

      const free = await startOwn(driver, { diskId });
      await sh(free, "rm -f linked alias");
      expect(await succeeding(free)).toEqual(ATTEMPTS);
    });

    test("refuses paths that are not plain, and too many", async () => {
      const start = (...masked: string[]): Promise<Sandbox> =>
        startOwn(subject.driver, { confinement: { readOnly: [], masked } });
      for (const path of [
        "relative",
        "/workspace/../etc",
        "/workspace/a\0--bind\0/\0/host",
        "/proc/sys",
        "/",
      ]) {
        await expect(start(path)).rejects.toThrow("Cannot confine");
      }
      const many = Array.from({ length: MAX_CONFINED_PATHS }, (_, index) => `/workspace/${index}`);
      await expect(start(...many)).rejects.toThrow(`At most ${MAX_CONFINED_PATHS}`);
    });
  });
}
