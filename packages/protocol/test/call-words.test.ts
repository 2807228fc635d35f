import { expect, test } from "vitest";
import { callInWords } from "../src/index.ts";

test.each([
  ["Bash", '{"description":"Lists","command":"ls /workspace/a"}', "Bash ls /workspace/a"],
  ["Edit", '{"file_path":"/workspace/src/cart.ts"}', "Edit src/cart.ts"],
  ["Read", '{"command":7,"file_path":"/etc/hosts"}', "Read /etc/hosts"],
  ["Skill", '{"skill":"release"}', "Skill release"],
  ["CallTool", '{"name":"mcp__db__find","input":{"query":"carts"}}', "mcp__db__find carts"],
  ["Bash", '{"command":', "Bash"],
  ["Bash", "null", "Bash"],
])("%s with %s is %s", (name, input, words) => {
  expect(callInWords({ callId: "c", name, input })).toBe(words);
});
