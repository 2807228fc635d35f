import { type Check, type Proposal, type Repo, SERVICE_RECIPES } from "@nightjar/protocol";
import { expect, test } from "vitest";
import { changesOf, checkDraft, draftOf, serviceDraft } from "../src/environment/draft.ts";
import { differingFields, keepingOptions, newFields } from "../src/environment/proposed.ts";
import { errorOfFields, FieldsError } from "../src/lib/field-errors.ts";

const REPO: Repo = {
  ...{ id: "1", teamId: "1", name: "shop", url: "/shop", trusted: false, settings: {}, credential: null },
  ...{ setup: "make\n", checks: ["cd web\nnpm test"], image: "app:1", imageLogin: { username: "robot" } },
  ...{ devcontainer: true, sudo: false, setupInputs: [], cpus: 0.5, memoryMb: null, createdAt: "" },
  ...{ repairRounds: 2, testPaths: [], checkConfigPaths: [], pushNeedsApproval: false },
  variables: { KEY: " two\nlines " },
  services: [SERVICE_RECIPES.postgres],
};
const SAVED = draftOf(REPO);

test.each([
  [{}, {}],
  [
    { checks: [...SAVED.checks, checkDraft(" ")], variables: [...SAVED.variables, { name: "", value: "" }] },
    {},
  ],
  [
    { setup: " ", cpus: "", memoryMb: "512" },
    { setup: null, cpus: null, memoryMb: 512 },
  ],
  [
    { repairRounds: "0", testPaths: "qa/**\n\n!qa/data\n", pushNeedsApproval: true },
    { repairRounds: 0, testPaths: ["qa/**", "!qa/data"], pushNeedsApproval: true },
  ],
  [{ image: "app:2" }, { image: "app:2" }],
  [{ username: "" }, { imageLogin: null }],
  [{ password: "new" }, { imageLogin: { username: "robot", password: "new" } }],
  [{ services: [serviceDraft(SERVICE_RECIPES.redis)] }, { services: [SERVICE_RECIPES.redis] }],
])("the edit %j is sent as %j", (edit, changes) => {
  expect(changesOf({ ...SAVED, ...edit }, SAVED)).toEqual(changes);
});

test("a variable set twice is refused, and a check's error names no line", () => {
  const variables = [...SAVED.variables, { name: " KEY", value: "" }];
  expect(() => changesOf({ ...SAVED, variables }, SAVED)).toThrow("is set twice");
  expect(errorOfFields(new FieldsError([{ field: "checks.1", message: "is long" }]), ["checks.1"])).toBe(
    "is long",
  );
});

test("a proposal never clears a field, and fills unasked only what is not set", () => {
  const proposal: Proposal = {
    ...REPO,
    setup: "npm ci",
    image: null,
    sudo: true,
    services: [],
    found: [],
    notes: [],
  };
  expect([differingFields(REPO, proposal), newFields(REPO, proposal)]).toEqual([["setup", "sudo"], ["sudo"]]);
});

const SLOW: Check = {
  command: "make e2e",
  name: "Browser",
  folder: "web",
  paths: ["web/**"],
  timeoutMinutes: 5,
  tier: "full",
};

test("a check keeps its options through a save, and one without any is a text", () => {
  const base = draftOf({ ...REPO, checks: [SLOW] });
  const checks = [...base.checks, checkDraft("make"), { ...checkDraft("lint"), folder: " " }];
  expect(changesOf({ ...base, checks }, base)).toEqual({ checks: [SLOW, "make", "lint"] });
});

test.each([
  [
    ["make e2e", "lint"],
    [SLOW, "lint"],
  ],
  [["lint"], ["lint", SLOW]],
  [[], []],
])("the proposed checks %j lose no saved options", (checks, expected) => {
  expect(keepingOptions({ ...REPO, checks: ["make", SLOW] }, { ...REPO, checks }).checks).toEqual(expected);
});
