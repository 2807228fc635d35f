import type { NewEvent } from "@nightjar/protocol";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { Masker, maskEvent } from "../src/index.ts";

const TOKEN = "tok_4f9a1c77e02b5d3860aa17c9be";
const PASSWORD = 'pä55 "word"&$1';
const KEY_LINES = ["b3BlbnNzaC1rZXktdjEAAAAABG5vbmUAAAAEbm9uZQ1", "QyNTUxOQAAACD4x7Yq2mTr0cVv9wKe"];
const KEY = `-----BEGIN KEY-----\n${KEY_LINES.join("\n")}\n-----END KEY-----\n`;
const masker = new Masker([
  { name: "TOKEN", value: TOKEN },
  { name: "PASSWORD", value: PASSWORD },
  { name: "KEY", value: KEY },
]);
const RUNS = { seed: 1, numRuns: 300 };

test.each([
  ["as it is", `a ${TOKEN}, ${PASSWORD}.`, "a [secret TOKEN], [secret PASSWORD]."],
  ["twice running", TOKEN + TOKEN, "[secret TOKEN][secret TOKEN]"],
  ["in JSON", JSON.stringify({ p: PASSWORD }), '{"p":"[secret PASSWORD]"}'],
  ["in a URL", `?p=${encodeURIComponent(PASSWORD)}`, "?p=[secret PASSWORD]"],
  ["in base64", btoa(TOKEN), "[secret TOKEN]"],
  ["cut short at either end", `${TOKEN.slice(0, 17)} ${TOKEN.slice(-16)}`, "[secret TOKEN] [secret TOKEN]"],
  ["over several lines", KEY, "[secret KEY]\n"],
  ["with CRLF", KEY.replaceAll("\n", "\r\n"), "[secret KEY]\r\n"],
  ["with numbered lines", `2\t${KEY_LINES[0]}\n3\t${KEY_LINES[1]}`, "2\t[secret KEY]\n3\t[secret KEY]"],
  ["nowhere", "tok_ -----BEGIN KEY----- [secret OTHER]", "tok_ -----BEGIN KEY----- [secret OTHER]"],
])("a value is masked when it stands %s", (_, text, masked) => {
  expect(masker.mask(text)).toBe(masked);
});

test.each(["a:", "ab:", "abc:"])("so is one in a Basic header after %s", (user) => {
  const header = Buffer.from(user + PASSWORD).toString("base64");
  expect(masker.mask(header)).toMatch(/^.{1,7}\[secret PASSWORD\].{0,4}$/);
});

test("values that overlap leave nothing of either, and a placeholder is not masked again", () => {
  const both = new Masker([
    { name: "A", value: "abcdefgh" },
    { name: "B", value: "efghijkl" },
    { name: "ODD", value: "secret A" },
  ]);
  expect(both.mask(both.mask("<abcdefghijkl>"))).toBe("<[secret A]>");
  expect([both.maskedIn("x [secret B]"), both.maskedIn("[secret C]")]).toEqual(["B", undefined]);
});

const pieces = fc.constantFrom(
  TOKEN,
  TOKEN.slice(0, 9),
  TOKEN.slice(5),
  PASSWORD,
  KEY,
  "\n",
  " ",
  "p",
  "-----",
);
const texts = fc.array(fc.oneof(pieces, fc.string()), { maxLength: 8 }).map((parts) => parts.join(""));

test("masking leaves no value, and a second time changes nothing", () => {
  fc.assert(
    fc.property(texts, (text) => {
      const masked = masker.mask(text);
      for (const value of [TOKEN, PASSWORD, ...KEY_LINES]) expect(masked).not.toContain(value);
      expect(masker.mask(masked)).toBe(masked);
    }),
    RUNS,
  );
});

test("a stream gives what the whole text gives, wherever it is cut", () => {
  fc.assert(
    fc.property(texts, fc.array(fc.nat(40), { minLength: 1, maxLength: 60 }), (start, sizes) => {
      const text = `${start}\n!`;
      const write = masker.forStream();
      let at = 0;
      const sent = [...sizes, text.length].map((size) => {
        at += size;
        return write(text.slice(at - size, at));
      });
      expect(sent.join("")).toBe(masker.mask(text));
    }),
    RUNS,
  );
});

test("a diff keeps its lines, and its bytes that are not UTF-8", () => {
  const diff = (...added: string[]) =>
    Buffer.concat([Buffer.of(0xff, 10), Buffer.from(`+${added.join("\n+")}\n`)]);
  expect(masker.maskBytes(diff(PASSWORD, ...KEY_LINES))).toEqual(
    diff("[secret PASSWORD]", "[secret KEY]", "[secret KEY]"),
  );
});

test("a secret that is one of Nightjar's own words does not break an event", () => {
  const ended = (message: string): NewEvent => ({
    type: "status.changed",
    data: { status: "cancelled", reason: { code: "cancelled", message } },
  });
  const word = new Masker([{ name: "WORD", value: "cancelled" }]);
  expect(maskEvent(ended("It was cancelled."), word)).toEqual(ended("It was [secret WORD]."));
});

test.each([
  { type: "context.added", data: { kind: "mode", text: "It could change something." } },
  { type: "files.hidden", data: { files: [{ path: "something.key", rule: {} }], count: 1 } },
  { type: "checkpoint.saved", data: { headBranch: "nightjar/do-something" } },
])("nor does it change what the worker reads back from $type", (event) => {
  const word = new Masker([{ name: "WORD", value: "something" }]);
  expect(maskEvent(event as NewEvent, word)).toEqual(event);
});

test("of a secret that is a configuration file, the lines that any such file has are not masked", () => {
  const common = ["apiVersion: v1", "kind: Config", "clusters:", "<servers>", '"secrets": {'];
  const telling = ["server: https://k8s.test", "password: hunter2", "<pin>1234</pin>", "YWJjZGVmZw=="];
  const file = new Masker([{ name: "FILE", value: [...common, ...telling].join("\n  ") }]);
  expect([...common, ...telling].filter((line) => file.mask(line) !== line)).toEqual(telling);
});
