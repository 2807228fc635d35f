import { McpServerEntry, readMcpServers } from "@nightjar/protocol";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { Expander, searchTools } from "../src/index.ts";
import { SMALL_SERVER } from "./everything.ts";
import { dialNode, serverAt } from "./support.ts";

const source = { file: ".mcp.json" };

test("loose entries load, and each that is skipped says why", () => {
  const url = "https://mcp.example.test/";
  const entries = {
    "my db": {
      command: "db",
      args: "--fast",
      env: { PORT: 5432 },
      timeout: 999,
      url: null,
      cwd: "db",
      envFile: ".env",
    },
    docs: { type: "streamable-http", url, timeout: "5000", headersHelper: "./sign" },
    ...{ untyped: { url }, socket: { type: "ws", url }, empty: {}, off: { command: "x", disabled: true } },
    long: { command: "x".repeat(32_000) },
  };
  const { servers, skipped } = readMcpServers(entries, source);
  expect(servers).toEqual([
    { type: "stdio", name: "my_db", command: "db", args: ["--fast"], env: { PORT: "5432" }, source },
    { type: "http", name: "docs", url, headers: {}, timeoutMs: 5000, source },
  ]);
  expect(skipped.map(({ name }) => name)).toEqual([
    "my db: cwd, envFile",
    "my db: timeout",
    "docs: headersHelper",
    "untyped",
    "socket",
    "empty",
    "off",
    "long",
  ]);
  expect(readMcpServers(entries, { ...source, plugin: "a.b" }).servers[1]?.name).toBe("plugin_a_b_docs");
});

test("any entry is either valid or skipped", () => {
  const fields = fc.dictionary(
    fc.constantFrom("type", "command", "args", "env", "timeout"),
    fc.jsonValue({ maxDepth: 1 }),
  );
  fc.assert(
    fc.property(fc.string(), fields, (name, more) => {
      const { servers, skipped } = readMcpServers({ [name]: { command: "x", ...more } }, source);
      const whole = skipped.filter((each) => each.name === name);
      expect([...servers.map((server) => McpServerEntry.parse(server)), ...whole]).toHaveLength(1);
    }),
    { seed: 8, numRuns: 200 },
  );
});

test("a variable that is not set stays as written, with a warning", () => {
  const expander = new Expander({ SET: "$&", EMPTY: "" });
  const written = ["SET", "EMPTY", "EMPTY:-a", "UNSET:-b", "UNSET:-", "constructor"].map(
    (name) => `\${${name}}`,
  );
  expect(written.map((text) => expander.text(text))).toEqual(["$&", "", "a", "b", "", written.at(-1)]);
  expect(expander.warnings).toEqual(["The variable constructor is not set."]);
});

test("any number of fallbacks that are left open stay as written", () => {
  const open = "${a:-".repeat(200_000);
  expect(new Expander({}).text(`\${a:-b}${open}`) === `b${open}`).toBe(true);
});

test("a search goes by whole names, else by words", async () => {
  const { tools } = await serverAt(dialNode(SMALL_SERVER, "billing")).list();
  const found = (query: string) => searchTools(tools, query).map(({ ownName }) => ownName);
  expect(found("select:mcp__it__get_record,mcp__it__list_record")).toEqual(["list_record", "get_record"]);
  expect([found("Archive comments")[0], found("deleteRecord")[0]]).toEqual([
    "archive_comment",
    "delete_record",
  ]);
  expect([found("weather"), found("")]).toEqual([[], []]);
});

test("a server that is slow keeps its state, and one that dies or floods costs one call", async () => {
  const { list, call } = serverAt(dialNode(SMALL_SERVER));
  const { tools, warnings } = await list();
  expect([tools.length, warnings]).toEqual([7, ["A tool was left out: its `name` is not valid."]]);
  expect(await call("odd_name")).toMatchObject({ isError: true, text: expect.stringContaining('{"sum":3}') });
  await expect(call("missing")).rejects.toThrow("It has no tool mcp__it__missing.");
  await call("count");
  await expect(call("slow", {}, 50)).rejects.toThrow("It gave no answer in 0.05 s.");
  expect(await call("count")).toMatchObject({ text: "call 2", isFirst: false });
  await expect(call("die")).rejects.toThrow("It exited with code 3.\nIt broke.");
  await expect(call("flood")).rejects.toThrow("It sent more than 16777216 bytes.");
  expect(await call("count")).toMatchObject({ text: "call 1", isFirst: true });
});
