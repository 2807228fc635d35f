import { readFileSync, statSync } from "node:fs";
import { availableParallelism } from "node:os";
import type { SandboxLimits } from "../contract.ts";
import type { SandboxUser } from "../sandbox-user.ts";

export const QEMU = "qemu-system-x86_64";
export const KVM_DEVICE = "/dev/kvm";
/** QEMU gets these as descriptors from 3 on, since its user may not enter the data folder. */
export const SOCKETS = ["link", "control"] as const;
export const FILES = ["kernel", "initramfs", "root", "task", "scratch"] as const;

/** On top of the sandbox's limit, so that its cgroup runs out before the kernel does. */
const KERNEL_MEMORY = { baseMb: 160, share: 0.03 };
const SECCOMP = "on,obsolete=deny,elevateprivileges=deny,spawn=deny,resourcecontrol=deny";
const KERNEL_OPTIONS =
  "console=ttyS0 loglevel=2 panic=-1 reboot=t pci=off edd=off cryptomgr.notests random.trust_cpu=on";

export type Accelerator = "kvm" | "tcg";

export function descriptorOf(name: (typeof SOCKETS | typeof FILES)[number]): number {
  return 3 + [...SOCKETS, ...FILES].indexOf(name);
}

/** For setpriv, which becomes QEMU. */
export function privilegeOptions({ borrowed, uid, gid }: SandboxUser, accelerator: Accelerator): string[] {
  const groups = accelerator === "kvm" ? `--groups=${statSync(KVM_DEVICE).gid}` : "--clear-groups";
  const asOther = [`--reuid=${uid}`, `--regid=${gid}`, groups, "--bounding-set=-all", "--inh-caps=-all"];
  return [...(borrowed ? asOther : []), "--no-new-privs", "--pdeathsig=KILL"];
}

export function qemuOptions({ memoryMb, cpus }: SandboxLimits, accelerator: Accelerator): string[] {
  const path = (name: (typeof FILES)[number]): string => `/proc/self/fd/${descriptorOf(name)}`;
  const disk = (name: (typeof FILES)[number], options: string): string[] => [
    ...["-drive", `id=${name},file=${path(name)},format=raw,if=none,${options}`],
    ...["-device", `virtio-blk-device,drive=${name},serial=${name}`],
  ];
  const isEmulated = accelerator === "tcg";
  return [
    // Debian's kernel finds virtio devices only through ACPI.
    ["-machine", "microvm,acpi=on,rtc=on", "-nodefaults", "-no-user-config", "-no-reboot"],
    ["-sandbox", SECCOMP, "-nic", "none", "-display", "none", "-serial", "stdio"],
    isEmulated
      ? ["-accel", "tcg,tb-size=256", "-cpu", "Westmere,+rdrand,-spec-ctrl"]
      : ["-accel", "kvm", "-cpu", "host"],
    ["-smp", `${Math.min(Math.ceil(cpus), availableParallelism())}`],
    ["-m", `${Math.ceil(memoryMb * (1 + KERNEL_MEMORY.share)) + KERNEL_MEMORY.baseMb}M`],
    ["-kernel", path("kernel"), "-initrd", path("initramfs")],
    ["-append", isEmulated ? `${KERNEL_OPTIONS} ${emulationOptions()}` : KERNEL_OPTIONS],
    disk("root", "readonly=on"),
    disk("task", "discard=unmap,werror=report"),
    disk("scratch", "discard=unmap,werror=report,cache=unsafe"),
    ["-device", "virtio-serial-device,max_ports=3"],
    ...SOCKETS.map((name) => [
      ...["-chardev", `socket,id=${name},fd=${descriptorOf(name)}`],
      ...["-device", `virtserialport,chardev=${name},name=${name}`],
    ]),
  ].flat();
}

/**
 * An emulated kernel keeps time by this machine's cycle counter, and hangs when it is too slow to measure the rate.
 * Linux reports twice that rate, in MHz, as BogoMIPS.
 */
function emulationOptions(): string {
  const bogoMips = /^bogomips\s*: ([\d.]+)/m.exec(readFileSync("/proc/cpuinfo", "utf8"))?.[1];
  if (!Number(bogoMips)) throw new Error("/proc/cpuinfo does not give the processor's clock rate.");
  return `tsc_early_khz=${Math.round(Number(bogoMips) * 500)} tsc=reliable no_timer_check mitigations=off`;
}
