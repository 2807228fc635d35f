import { NO_USAGE, needsPerson } from "@nightjar/protocol";
import { ApiError } from "@nightjar/sdk";
import { expect, test } from "vitest";
import { errorBeyondFields, errorOfFields } from "../src/lib/field-errors.ts";
import { formatBytes, formatCost } from "../src/lib/format.ts";
import { repoLabel, reposAt } from "../src/repos/twins.ts";
import { isMendedInRepo } from "../src/tasks/reasons.ts";
import { diffFiles } from "../src/text/diff-files.ts";

const LATER = "2026-01-01T00:00:00.000Z";

test.each([
  ["delivery", "rejected", null, true, false],
  ["delivery", "auth", null, true, true],
  ["delivery", "noSuchRepo", null, true, true],
  ["delivery", "busy", LATER, false, false],
  ["delivery", "unreachable", LATER, false, true],
  ["delivery", "unreachable", null, true, true],
  ["approval", undefined, LATER, true, false],
  ["rateLimit", undefined, LATER, false, false],
  ["diskLimit", undefined, null, true, false],
])(
  "a wait on %s (%s, until %s) needs a person: %s; the repo's page helps: %s",
  (code, cause, resumeAt, ...both) => {
    const reason = { code, cause, message: "" };
    expect([needsPerson({ status: "waiting", reason, resumeAt }), isMendedInRepo(reason)]).toEqual(both);
  },
);

test.each([
  [0.05, 0.05, "$0.05"],
  [null, 0.05, "At least $0.05"],
  [null, 0, "Unknown"],
])("a cost of %s, of which %s is known, reads %s", (usd, knownUsd, words) => {
  expect(formatCost({ ...NO_USAGE, usd, knownUsd })).toBe(words);
});

test.each([
  [0, "0 B"],
  [999, "999 B"],
  [1250, "1.3 KB"],
  [999_999, "1 MB"],
  [2_500_000_000, "2.5 GB"],
])("%s bytes read %s", (count, words) => {
  expect(formatBytes(count)).toBe(words);
});

test("repos of one name are told apart, and a URL is known however it ends", () => {
  const repos = [
    { id: "4", name: "shop", url: "/code/shop" },
    { id: "3", name: "calc", url: "/other/calc" },
    { id: "2", name: "calc", url: "/code/calc/" },
    { id: "1", name: "calc", url: "/code/calc" },
  ];
  expect(repos.map((repo) => repoLabel(repo, repos))).toEqual([
    "shop",
    "calc (/other/calc)",
    "calc #2 (/code/calc/)",
    "calc #1 (/code/calc)",
  ]);
  expect(reposAt(" /code/calc.git/", repos).map(({ id }) => id)).toEqual(["2", "1"]);
});

test("each error of a form is said once, without the API's path", () => {
  const errors = [
    { field: "settings.sandbox.network.allowedDomains.0", message: "is not a host" },
    { field: "credential.privateKey", message: "must not be empty" },
    { field: "token", message: "This link is not valid." },
  ];
  const error = new ApiError({ type: "about:blank", title: "", status: 400, detail: "paths", errors });
  const shown = ["settings.sandbox.network.allowedDomains"];
  expect(errorOfFields(error, shown)).toBe("Line 1: is not a host");
  expect(errorBeyondFields(error, shown)).toBe("The private key must not be empty. This link is not valid.");
  expect(errorBeyondFields(error, [...shown, "credential", "token"])).toBeUndefined();
  expect(errorBeyondFields(new Error("No answer."), shown)).toBe("No answer.");
});

test.each([
  ["all CRLF", " a\r\n-b\r\n+c\r\n", ["", "", ""]],
  ["a changed ending", " a\r\n-b\r\n+b\n", ["", "CRLF", "LF"]],
  ["a stray context line", " a\r\n-b\n+c\n", ["CRLF", "", ""]],
  ["no last newline", " a\r\n-b\r\n+b\n\\ No newline at end of file\n", ["", "", "", ""]],
])("line endings are marked only where they differ: %s", (_name, lines, marks) => {
  const [file] = diffFiles(`--- a/f\n+++ b/f\n@@ -1,2 +1,2 @@\n${lines}`) ?? [];
  expect(file?.lines.map(({ ending = "" }) => ending)).toEqual(marks);
});
