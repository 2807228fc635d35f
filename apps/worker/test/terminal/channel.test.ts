import { TERMINAL_LIMITS, type TerminalFrame, TerminalInput } from "@nightjar/protocol";
import { Masker } from "@nightjar/store";
import * as fc from "fast-check";
import { beforeEach, expect, test, vi } from "vitest";
import { TerminalPage } from "../../../../packages/sdk/src/terminal-page.ts";
import { reachedLimit } from "../../src/task/terminal/endings.ts";
import { Keyboard } from "../../src/task/terminal/keyboard.ts";
import { Screen } from "../../src/task/terminal/screen.ts";
import { Transcript } from "../../src/task/terminal/transcript.ts";

const NOTIFY_BYTES = 8000;
const SECRET = "a-value-that-must-stay-hidden";
const terminalId = "0198c0de-0000-7000-8000-000000000000";

beforeEach(() => {
  vi.useFakeTimers();
  return () => vi.useRealTimers();
});

/** Both ends, over a channel that loses the messages that `losses` names. */
function connect(losses: boolean[] = [], masker = new Masker()) {
  const got = { shown: "", typed: [] as string[], largestBytes: 0 };
  function carry(message: object, deliver: () => void) {
    got.largestBytes = Math.max(got.largestBytes, Buffer.byteLength(JSON.stringify(message)));
    if (!losses.pop()) setTimeout(deliver, 1);
  }
  const publish = (frame: TerminalFrame) => carry(frame, () => page.receive(frame));
  const screen = new Screen({ terminalId, masker, publish, onShown: () => {} });
  const keyboard = new Keyboard((input) => got.typed.push(String(input)) > 0);
  const page: TerminalPage = new TerminalPage(
    terminalId,
    (text) => (got.shown += text),
    (input) =>
      carry(TerminalInput.parse(input), () => {
        if (input.missingFrom !== undefined) screen.sendAgainFrom(input.missingFrom);
        publish({ kind: "typed", terminalId, pageId: input.pageId, offset: keyboard.take(input) });
      }),
  );
  return { got, screen, page };
}

test("whatever messages are lost, keys and output arrive in order and once, in pieces that fit a notification", () => {
  const text = fc.tuple(
    fc.constantFrom("a", "ls\r", "\x03", "é", "a🌙", '"\x1b'),
    fc.integer({ min: 1, max: 2500 }),
  );
  const moves = fc.array(
    fc.tuple(
      fc.boolean(),
      text.map(([unit, times]) => unit.repeat(times)),
    ),
    { maxLength: 12 },
  );
  fc.assert(
    fc.property(moves, fc.array(fc.boolean(), { maxLength: 60, size: "max" }), (all, losses) => {
      const { got, screen, page } = connect([...losses]);
      for (const [isKeys, each] of all) {
        (isKeys ? page : screen).write(each);
        vi.advanceTimersByTime(20);
      }
      for (let beat = 0; beat <= losses.length; beat++) {
        screen.heartbeat();
        vi.advanceTimersByTime(2000);
      }
      const sent = (keys: boolean) => all.flatMap(([isKeys, each]) => (isKeys === keys ? each : [])).join("");
      expect([got.typed.join(""), got.shown]).toEqual([sent(true), sent(false)]);
      expect(got.typed.filter((piece) => !piece.isWellFormed())).toEqual([]);
      expect(got.largestBytes).toBeLessThan(NOTIFY_BYTES);
    }),
    { seed: 9, numRuns: 60 },
  );
});

test("a flood is held to the rate, says that it skipped, and shows its end", () => {
  const { got, screen } = connect();
  for (let tick = 0; tick < 200; tick++) {
    screen.write("y\r\n".repeat(20_000));
    vi.advanceTimersByTime(50);
  }
  screen.write("the end");
  vi.advanceTimersByTime(1000);
  expect(got.shown.length).toBeLessThan(TERMINAL_LIMITS.burstUnits + 11 * TERMINAL_LIMITS.unitsPerSecond);
  expect(got.shown).toContain("some was skipped");
  expect(got.shown.slice(-7)).toBe("the end");
});

test("a secret in pieces is masked, and letters that only could start one still echo", () => {
  const { got, screen } = connect([], new Masker([{ name: "KEY", value: SECRET }]));
  for (const piece of [SECRET.slice(0, 9), SECRET.slice(9), " a-val"]) screen.write(piece);
  vi.advanceTimersByTime(500);
  expect(got.shown).toBe("[secret KEY] a-val");
});

test("the transcript is plain, masked through colours, and bounded", () => {
  const masker = new Masker([{ name: "KEY", value: SECRET }]);
  const transcript = new Transcript((text) => masker.mask(text));
  transcript.add(`$ lz\b\x1b[Ks\x07\r\n\x1b[?2004l\r${SECRET.replace("that", "\x1b[31mthat\x1b[m")}\r\n`);
  expect(transcript.takePart({ isLast: false })).toBe("$ ls\n[secret KEY]\n");
  const typedSlowly = [`one\r\n$ ${SECRET.slice(0, 14)}`, SECRET.slice(14)].map((piece, index) => {
    transcript.add(piece);
    return transcript.takePart({ isLast: index === 1 });
  });
  expect(typedSlowly).toEqual(["one\n", "$ [secret KEY]"]);
  const { transcriptUnits, transcriptPartUnits, transcriptStubUnits } = TERMINAL_LIMITS;
  const lengths = Array.from({ length: transcriptUnits / transcriptPartUnits + 1 }, () => {
    transcript.add("y\n".repeat(transcriptPartUnits));
    return transcript.takePart({ isLast: false }).length;
  });
  expect(Math.max(...lengths)).toBeLessThan(transcriptPartUnits + 50);
  expect(lengths.at(-1)).toBeLessThan(transcriptStubUnits + 50);
});

test.each([
  [{ startedMs: 239, activeMs: 29, heardMs: 0.9 }, undefined],
  [{ startedMs: 1, activeMs: 1, heardMs: 1 }, "away"],
  [{ startedMs: 30, activeMs: 30, heardMs: 0 }, "idle"],
  [{ startedMs: 240, activeMs: 0, heardMs: 0 }, "timeLimit"],
])("with times of %o minutes ago, the limit reached is %s", ({ startedMs, activeMs, heardMs }, cause) => {
  const times = { startedMs: -60_000 * startedMs, activeMs: -60_000 * activeMs, heardMs: -60_000 * heardMs };
  expect(reachedLimit(times, 0)?.cause).toBe(cause);
});
