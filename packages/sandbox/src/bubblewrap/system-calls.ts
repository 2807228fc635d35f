import { constants } from "node:os";

/** Each call's number on x86-64 and on 64-bit Arm. */
type Numbers = readonly [x64: number, arm64: number];

const PROCESSORS: Record<string, { column: 0 | 1; auditId: number }> = {
  x64: { column: 0, auditId: 0xc000_003e },
  arm64: { column: 1, auditId: 0xc000_00b7 },
};

/** What needs no privilege, and opens large parts of the kernel or state that namespaces do not divide. */
const REFUSED = {
  setns: [308, 268],
  bpf: [321, 280],
  perf_event_open: [298, 241],
  userfaultfd: [323, 282],
  io_uring_setup: [425, 425],
  add_key: [248, 217],
  request_key: [249, 218],
  keyctl: [250, 219],
  syslog: [103, 116],
} satisfies Record<string, Numbers>;
const UNSHARE: Numbers = [272, 97];
const CLONE: Numbers = [56, 220];
const CLONE3: Numbers = [435, 435];
const SOCKET: Numbers = [41, 198];

const CLONE_NEWUSER = 0x1000_0000;
const AF_ALG = 38;
/** It leads to a virtual machine's host, whatever the network namespace. */
const AF_VSOCK = 40;
/** From here on, x86-64 numbers the same calls again for x32 programs. */
const FIRST_X32_CALL = 0x4000_0000;

/** Classic BPF, and where it finds the facts of a call. */
type Instruction = [code: number, skipIfTrue: number, skipIfFalse: number, operand: number];
const OP = { load: 0x20, equals: 0x15, atLeast: 0x35, hasBits: 0x45, finish: 0x06 };
const FIELD = { call: 0, processor: 4, firstArgument: 16 };

const load = (field: number): Instruction => [OP.load, 0, 0, field];
const fail = (errno: number): Instruction => [OP.finish, 0, 0, 0x5_0000 | errno];
const ALLOW: Instruction = [OP.finish, 0, 0, 0x7fff_0000];
const REFUSE = fail(constants.errno.EPERM);
const UNKNOWN = fail(constants.errno.ENOSYS);

function when(test: number, operand: number, ...then: Instruction[]): Instruction[] {
  return [[test, 0, then.length, operand], ...then];
}

/** A seccomp program, or null for a processor whose numbers are not listed here. */
export function systemCallFilter(arch: string): Buffer | null {
  const processor = PROCESSORS[arch];
  if (processor === undefined) return null;
  const on = (call: Numbers, ...then: Instruction[]): Instruction[] =>
    when(OP.equals, call[processor.column], ...then);
  const refuseFor = (call: Numbers, test: number, operands: number[]): Instruction[] =>
    on(call, load(FIELD.firstArgument), ...operands.flatMap((operand) => when(test, operand, REFUSE)), ALLOW);
  return assemble([
    load(FIELD.processor),
    [OP.equals, 1, 0, processor.auditId],
    UNKNOWN,
    load(FIELD.call),
    ...when(OP.atLeast, FIRST_X32_CALL, UNKNOWN),
    ...Object.values<Numbers>(REFUSED).flatMap((call) => on(call, REFUSE)),
    // Without a user namespace of its own, a command can make no other kind, nor any mount.
    ...[UNSHARE, CLONE].flatMap((call) => refuseFor(call, OP.hasBits, [CLONE_NEWUSER])),
    // A filter cannot read this one's flags. Programs fall back to clone.
    ...on(CLONE3, UNKNOWN),
    ...refuseFor(SOCKET, OP.equals, [AF_ALG, AF_VSOCK]),
    ALLOW,
  ]);
}

function assemble(program: Instruction[]): Buffer {
  return Buffer.concat(
    program.map(([code, skipIfTrue, skipIfFalse, operand]) => {
      const bytes = Buffer.from([code, 0, skipIfTrue, skipIfFalse, 0, 0, 0, 0]);
      bytes.writeUInt32LE(operand, 4);
      return bytes;
    }),
  );
}
