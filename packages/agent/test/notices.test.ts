import { expect, test } from "vitest";
import { warnOnce } from "../src/steps/notices.ts";
import type { AgentLog } from "../src/surroundings.ts";

test("a warning that holds a secret is not given again, though the log has it masked", () => {
  const mask = (text: string): string => text.replaceAll("in-house-model", "[secret MODEL]");
  const notices = new Set<string>();
  const log = { state: { notices }, mask } as AgentLog;
  const message = "in-house-model has no price.";

  expect(warnOnce(log, message)).toEqual([{ type: "notice", data: { level: "warning", message } }]);
  notices.add("[secret MODEL] has no price.");
  expect(warnOnce(log, message)).toEqual([]);
  expect(warnOnce(log, "Another has no price.")).toHaveLength(1);
});
