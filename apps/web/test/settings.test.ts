import { createPolicy } from "@nightjar/policy";
import type { RepoSettings } from "@nightjar/protocol";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { errorOfFields, FieldsError } from "../src/lib/field-errors.ts";
import { FormValues } from "../src/lib/form-values.ts";
import { pathEntry } from "../src/policy/path-entry.ts";
import {
  atItsLine,
  JSON_FIELD,
  LIST_FIELDS,
  mergeSettings,
  settingsOf,
  textsOf,
} from "../src/policy/settings-text.ts";
import { trustChange } from "../src/repos/repo-request.ts";

const DENY = "settings.permissions.deny";

function errorInJson(json: string): string | undefined {
  try {
    settingsOf({ [JSON_FIELD]: json });
  } catch (error) {
    return errorOfFields(error as Error, [JSON_FIELD]);
  }
}

test("an edit to one list loses no other key, nor an entry that a line cannot hold", () => {
  const saved: RepoSettings = {
    permissions: {
      deny: ["Read(.env)"],
      allow: ["Bash(ls)", "Bash(echo 'a\nb')"],
      readExceptions: ["/ends in a space\\ "],
      allowedTools: [],
      fileAccess: { write: ["/src"] },
      timeouts: { bash: 30 },
      disableAutoMode: "disable",
    },
    sandbox: { network: { allowedDomains: ["a.test"], strictAllowlist: false } },
  };
  const texts = textsOf(saved, LIST_FIELDS);
  const edited = settingsOf({ ...texts, [DENY]: " Read(*.pem) \n\nRead(*.pem)\n" });
  expect(mergeSettings(settingsOf(texts), edited, saved)).toEqual({
    ...saved,
    permissions: { ...saved.permissions, deny: ["Read(*.pem)"] },
  });
});

test("what others changed while the form was open stands", () => {
  const base = { permissions: { allow: ["a", "b", "c"], ask: ["x"], timeouts: { bash: 1 } } };
  const mine = { permissions: { allow: ["a", "c", "mine"], timeouts: { bash: 2 } } };
  const sandbox = { network: { allowedDomains: ["a.test"] } };
  const theirs = {
    permissions: { allow: ["a", "b", "theirs"], ask: ["x", "y"], timeouts: { bash: 1, mcp: 3 } },
    sandbox,
  };
  expect(mergeSettings(base, mine, theirs)).toEqual({
    permissions: { allow: ["a", "mine", "theirs"], ask: ["y"], timeouts: { bash: 2, mcp: 3 } },
    sandbox,
  });
  expect(mergeSettings(base, {}, base)).toEqual({});
});

test("the lists of a pasted settings file are added to those in the fields", () => {
  const json = '{"$schema": "x", "permissions": {"deny": ["b"]}}';
  expect(settingsOf({ [DENY]: "a", [JSON_FIELD]: json }).permissions?.deny?.toSorted()).toEqual(["a", "b"]);
});

test.each([
  ['{\n"permissions": {\n"deny": [],\n}}', /^Line 4: this is not JSON/],
  ["\n[]", /^Line 2: the settings must be an object$/],
  ['{"permissions": {\n"deny": ["a"],\n"deny": []}}', /^Line 3: deny is given twice$/],
  ['{"permissions": {\n\n"timeout": 3}}', /^Line 3: permissions.timeout is not a setting$/],
  ['{\n"allowedTools": ["git"]}', /^Line 2: allowedTools belongs inside "permissions"/],
  ['{"network": {"allowedDomains": []}}', /^Line 1: network belongs inside "sandbox"/],
  ['{"permissions": {"timeouts": {\n"bash": "3"}}}', /^Line 2: permissions.timeouts.bash: .*number/],
  ['{"permissions": {\n"deny": "a"}}', /^Line 2: permissions.deny: .*array/],
])("the JSON %j is refused at its line", (json, message) => {
  expect(errorInJson(json)).toMatch(message);
});

test("a refused entry is found on the line where it was typed, in a list or in the JSON", () => {
  const texts = {
    [DENY]: "good\n\ngood\n bad",
    [JSON_FIELD]: '{"permissions": {"deny": [\n"pasted"],\n"fileAccess": {"read": ["ok",\n"odd"]}}}',
  };
  const sent = settingsOf(texts);
  const inDeny = (entry: string): string => `${DENY}.${sent.permissions?.deny?.indexOf(entry)}`;
  const error = new FieldsError(
    [inDeny("bad"), inDeny("pasted"), "settings.permissions.fileAccess.read.1"].map((field) =>
      atItsLine({ field, message: "no" }, sent, texts),
    ),
  );
  expect(errorOfFields(error, [DENY])).toBe("Line 4: no");
  expect(errorOfFields(error, [JSON_FIELD])).toBe(
    "Line 2: permissions.deny: no; Line 4: permissions.fileAccess.read: no",
  );
});

test("excepting a file frees that file alone, whatever its name holds", async () => {
  const name = fc.string({ unit: fc.constantFrom(..."ab*?[]{},!#\\ ()é"), minLength: 1, maxLength: 5 });
  const property = fc.asyncProperty(name, name, async (one, other) => {
    const permissions = { deny: ["Read(key*)"], readExceptions: [pathEntry(`key${one}`)] };
    const policy = await createPolicy([{ name: "repo", settings: { permissions }, mayLoosen: true }]);
    const paths = [`key${one}`, `sub/key${one}`, `key${other}`];
    expect(paths.map((path) => policy.mayRead(`/workspace/${path}`))).toEqual([true, false, one === other]);
  });
  await fc.assert(property, { seed: 1, numRuns: 200 });
});

test.each([
  [true, true, {}],
  [false, false, {}],
  [true, false, { trusted: false }],
  [false, true, { trusted: true }],
])("a repo shown as trusted: %s, and saved as %s, sends %j", (trusted, isTicked, sent) => {
  const data = new FormData();
  if (isTicked) data.set("trusted", "on");
  expect(trustChange(new FormValues(data), { trusted })).toEqual(sent);
});
