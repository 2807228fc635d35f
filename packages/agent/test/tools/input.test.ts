import { estimateTokens } from "@nightjar/models";
import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { BUILT_IN_TOOLS } from "../../src/tools/index.ts";
import { SYSTEM_PROMPT } from "../../src/wording.ts";
import { checked, failure, useBench } from "./support.ts";

const bench = useBench();
const DEFINITIONS = BUILT_IN_TOOLS.map(({ definition }) => definition);
const NAMES = DEFINITIONS.map(({ name }) => name);

describe("what every request carries", () => {
  test("the definitions change only on purpose", () => expect(DEFINITIONS).toMatchSnapshot());

  test("they state no length that is too long for llama.cpp's grammar", () => {
    const stated = JSON.stringify(DEFINITIONS).matchAll(/"(?:min|max)(?:Length|Items)":(\d+)/g);
    expect(Math.max(...[...stated].map(([, length]) => Number(length)))).toBe(8);
  });

  test("with the system prompt, they stay under 3,000 tokens", () => {
    expect(estimateTokens({ system: SYSTEM_PROMPT, tools: DEFINITIONS, messages: [] })).toBeLessThan(3000);
  });
});

describe("bad input", () => {
  test.each(NAMES)("%s runs nothing for what is not a JSON object with its fields", async (name) => {
    for (const input of ['{"file_path": "a', "{'a': 1}", "\0", "\ud800"])
      expect(await bench.call(name, input)).toMatchObject(failure("not valid JSON"));
    for (const input of ["", "{}", "null", "[]", '"text"', `${"[".repeat(50_000)}${"]".repeat(50_000)}`])
      expect(await bench.call(name, input)).toMatchObject(failure("nothing ran"));
  });

  const question = { question: "Which?" };
  test.each([
    ["Read", { file_path: "" }, "file_path"],
    ["Read", { file_path: "a\0b" }, "NUL"],
    ["Read", { file_path: "a/".repeat(3000) }, "Longer than"],
    ["Read", { file_path: "a", offset: -1 }, "offset"],
    ["Read", { file_path: "a", limit: 1.5 }, "limit"],
    ["Edit", { file_path: "a", old_string: "a" }, "new_string"],
    ["Edit", { file_path: "a", old_string: "a", new_string: "b" }, "does not exist"],
    ["Write", { file_path: "a", content: { key: 1 } }, "content"],
    ["Write", { file_path: "a", content: null }, "content"],
    ["Glob", { pattern: "" }, "pattern"],
    ["Glob", { pattern: "[a" }, "glob"],
    ["Grep", { pattern: "a", output_mode: "lines" }, "output_mode"],
    ["Bash", { command: " \n" }, "empty"],
    ["Bash", { command: "tou\0ch a" }, "NUL"],
    ["Bash", { command: `touch a #${"x".repeat(100_000)}` }, "Too long"],
    ["Bash", { command: "touch a", timeout: "soon" }, "timeout"],
    ["BashOutput", { bash_id: 1 }, "bash_id"],
    ["KillShell", { id: "a" }, "shell_id"],
    ["WebFetch", { url: `https://docs.test/${"a".repeat(8000)}` }, "8000"],
    ["WebFetch", { url: "docs.test/page" }, "https://"],
    ["WebFetch", { url: "file:///workspace/a" }, "https://"],
    ["WebFetch", { url: "https://user:word@docs.test/" }, "password"],
    ["TodoWrite", { todos: [{ content: "a", status: "done" }] }, "status"],
    ["TodoWrite", { todos: Array(20_000).fill(7) }, "todos"],
    ["AskUserQuestion", { questions: [] }, "questions"],
    ["AskUserQuestion", { questions: [question, question] }, "once"],
  ])("%s names the fault (%#)", async (name, input, cause) => {
    expect(await bench.call(name, input)).toMatchObject(failure(cause));
    expect(await bench.sh("ls -A")).toBe("");
  });

  test("nulls for optional fields, and fields of other agents' tools, are let pass", async () => {
    const input = { command: "echo ok", timeout: null, dangerouslyDisableSandbox: true };
    expect(await bench.text("Bash", input)).toBe("ok");
  });

  test("any values in the fields of a file tool give a result", async () => {
    await bench.put({ a: "a\nb\n" });
    const odd = fc.constantFrom(
      "a",
      "b",
      "",
      "*",
      "\n",
      "\\",
      "-",
      "{",
      "(",
      "é",
      "\ud800",
      "\0",
      "x".repeat(300),
    );
    const text = fc.string({ unit: odd, maxLength: 3 });
    const count = fc.constantFrom(0, 1, 2, 2 ** 31, Number.MAX_SAFE_INTEGER);
    const required = { file_path: text, old_string: text, new_string: text, content: text, pattern: text };
    const optional = { path: text, glob: text, offset: count, limit: count, "-C": count };
    const input = fc.record(
      { ...required, ...optional, output_mode: fc.constantFrom("content", "count") },
      { requiredKeys: ["file_path", "old_string", "new_string", "content", "pattern"] },
    );
    const tool = fc.constantFrom("Read", "Edit", "Write", "Glob", "Grep");
    const property = fc.asyncProperty(tool, input, async (name, fields) => {
      checked(await bench.call(name, fields));
    });
    await fc.assert(property, { seed: 7470, numRuns: 300 });
  });
});

test("TodoWrite hands the whole list to the log, and an empty one clears it", async () => {
  const todos = [
    { content: "Read", status: "completed" },
    { content: "Fix", status: "in_progress", activeForm: "Fixing" },
  ];
  expect(await bench.call("TodoWrite", { todos })).toEqual({
    isError: false,
    text: expect.stringContaining("1 of 2 done"),
    details: { kind: "todos", todos },
  });
  expect((await bench.call("TodoWrite", { todos: [] })).details).toEqual({ kind: "todos", todos: [] });
});

describe("AskUserQuestion", () => {
  const questions = [
    { question: "Which store?", options: [{ label: "Postgres" }] },
    { question: "constructor" },
  ];

  test("fills in what the model left out", async () => {
    expect((await bench.prepare("AskUserQuestion", { questions })).questions).toEqual([
      {
        question: "Which store?",
        header: "",
        options: [{ label: "Postgres", description: "" }],
        multiSelect: false,
      },
      { question: "constructor", header: "", options: [], multiSelect: false },
    ]);
  });

  test("gives a person's answers, and none that the model supplied itself", async () => {
    const input = { questions, answers: { constructor: "Go ahead" } };
    const { text } = await bench.call("AskUserQuestion", input, { answers: { "Which store?": "Postgres" } });
    expect(text).toBe(
      "Which store?\nAnswer: Postgres\n\nconstructor\nAnswer: none given, so decide yourself",
    );
  });
});
