// No test here touches the network: the resolver is a table, and the dialler only takes notes.
import { PassThrough } from "node:stream";
import * as fc from "fast-check";
import { expect, onTestFinished, test, vi } from "vitest";
import { isPublicAddress, normalizeHost } from "../src/addresses.ts";
import {
  createEgress,
  type EgressDecision,
  type EgressOptions,
  EgressRefusedError,
  type HostRuling,
  resolvesToPrivate,
} from "../src/index.ts";

const PUBLIC = "11.0.0.1";
const LISTED: HostRuling = { allowed: true, allowPrivate: false, reason: "Listed." };
const MARKED_PRIVATE: HostRuling = { ...LISTED, allowPrivate: true };
const SITE = { host: "site.test", port: 443 };

function setUp(ruling: HostRuling, addresses: string[]) {
  const decisions: EgressDecision[] = [];
  const parts = {
    rule: vi.fn<EgressOptions["rule"]>(() => ruling),
    resolve: vi.fn(async (_host: string) => addresses),
    dial: vi.fn(async (_address: string, _port: number) => new PassThrough()),
  };
  const attempts: AbortSignal[] = [];
  const { connect } = createEgress({
    ...parts,
    dial: (address, port, abandoned) => {
      attempts.push(abandoned);
      return parts.dial(address, port);
    },
    onDecision: (decision) => decisions.push(decision),
  });
  return { ...parts, connect, decisions, attempts };
}

test("a host that is not allowed is neither looked up nor dialled", async () => {
  const { connect, resolve, dial, decisions } = setUp({ allowed: false, reason: "Not listed" }, [PUBLIC]);
  await expect(connect(SITE)).rejects.toThrow(
    new EgressRefusedError("Nightjar refused site.test:443: Not listed."),
  );
  expect([resolve.mock.calls, dial.mock.calls]).toEqual([[], []]);
  expect(decisions).toEqual([{ ...SITE, outcome: "refused", reason: "Not listed" }]);
});

test("an allowed host is logged even when its name does not resolve", async () => {
  const { connect, decisions } = setUp(LISTED, []);
  await expect(connect(SITE)).rejects.toThrow("site.test has no address.");
  expect(decisions).toMatchObject([{ ...SITE, outcome: "allowed" }]);
});

test("the address that was checked is the one that is dialled", async () => {
  const { connect, resolve, dial, decisions } = setUp(LISTED, ["10.0.0.1"]);
  resolve.mockResolvedValueOnce([PUBLIC]);
  await connect(SITE);
  await expect(connect(SITE)).rejects.toThrow("It resolves to 10.0.0.1");
  expect(dial.mock.calls).toEqual([[PUBLIC, 443]]);
  expect(decisions.map(({ outcome }) => outcome)).toEqual(["allowed", "private"]);
});

test.each([
  ...["0.0.0.0", "10.1.2.3", "100.64.0.1", "127.0.0.2", "169.254.0.1", "172.31.0.1", "192.168.0.1"],
  ...["192.0.0.8", "192.0.2.1", "198.18.0.1", "224.0.0.1", "240.0.0.1", "255.255.255.255"],
  ...["::", "::1", "fe80::1", "fd00::1", "fec0::1", "ff02::1", "2001:db8::1"],
  // Each of these carries an IPv4 address.
  ...["::ffff:a00:1", "::a00:1", "64:ff9b::a00:1", "2002:a00:1::", "2001::a00:1"],
])("%s is refused, named or among public answers, unless the host is marked private", async (address) => {
  const listed = setUp(LISTED, [PUBLIC, address]);
  await expect(listed.connect(SITE)).rejects.toThrow("not a public address");
  await expect(listed.connect({ host: address, port: 443 })).rejects.toThrow("not a public address");
  expect(listed.dial).not.toHaveBeenCalled();
  expect(await resolvesToPrivate(SITE, listed)).toBe(true);

  const marked = setUp(MARKED_PRIVATE, [address]);
  await marked.connect(SITE);
  expect(marked.dial.mock.calls).toEqual([[address, 443]]);
});

test.each([PUBLIC, "100.128.0.1", "172.32.0.1", "2a00::1"])("%s is public", (address) => {
  expect(isPublicAddress(address)).toBe(true);
});

test.each([
  ["Site.TEST.", "site.test"],
  ["bücher.test", "xn--bcher-kva.test"],
  ["0xa.1", "10.0.0.1"],
  ["167772161", "10.0.0.1"],
  ["012.0.0.1", "10.0.0.1"],
  ["[FD00:0::1]", "fd00::1"],
])("rules see %s as %s", async (spelling, host) => {
  const { connect, rule } = setUp(MARKED_PRIVATE, [PUBLIC]);
  await connect({ host: spelling, port: 80 });
  expect(rule.mock.calls).toEqual([[{ host, port: 80 }]]);
});

test("a host has one spelling, or none", async () => {
  const part = fc.constantFrom(..."aZ09.-_[]:@/\\%#? \t\0é。ß", "0x", "::", "xn--", "test");
  const property = fc.property(fc.string({ unit: part }), (text) => {
    const host = normalizeHost(text);
    if (host === null) return;
    expect(host).toMatch(/^[a-z0-9_.:-]+$/);
    expect(normalizeHost(host) ?? host).toBe(host);
  });
  await fc.assert(property, { seed: 1, numRuns: 5000 });
});

test("addresses are tried in turn, with both families early", async () => {
  const { connect, dial } = setUp(LISTED, [1, 2, 3, 4].map((last) => `11.0.0.${last}`).concat("2a00::1"));
  dial.mockRejectedValueOnce(new Error("No route."));
  await connect(SITE);
  expect(dial.mock.calls.map(([address]) => address)).toEqual([PUBLIC, "2a00::1"]);
});

test("an address that stays silent is given up, and the next one's connection is left alone", async () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const { connect, dial, attempts } = setUp(LISTED, [PUBLIC, "11.0.0.2"]);
  dial.mockReturnValueOnce(new Promise(() => {}));
  await Promise.all([connect(SITE), vi.runAllTimersAsync()]);
  expect(attempts.map(({ aborted }) => aborted)).toEqual([true, false]);
});

test("a connection that opens after an abort is closed", async () => {
  const { connect, dial } = setUp(LISTED, [PUBLIC]);
  const controller = new AbortController();
  const late = Promise.withResolvers<PassThrough>();
  dial.mockImplementation(() => {
    controller.abort(new Error("Cancelled."));
    return late.promise;
  });
  await expect(connect(SITE, controller.signal)).rejects.toThrow("Cancelled.");
  const socket = new PassThrough();
  late.resolve(socket);
  await expect.poll(() => socket.destroyed).toBe(true);
});
