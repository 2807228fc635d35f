import type Docker from "dockerode";
import { z } from "zod";
import { withDeadline } from "../deadline.ts";

const REQUEST_TIMEOUT_MS = 120_000;
const FIRST_ANSWER_TIMEOUT_MS = 10_000;

const ENGINE_INFO = z.object({
  OSType: z.literal("linux", "The engine must run Linux containers."),
  NCPU: z.number(),
  MemoryLimit: z.boolean(),
  SwapLimit: z.boolean(),
  CpuCfsQuota: z.boolean(),
  PidsLimit: z.boolean(),
  Runtimes: z.record(z.string(), z.unknown()),
  DefaultRuntime: z.string(),
});
export type EngineInfo = z.infer<typeof ENGINE_INFO>;

export async function describeEngine(docker: Docker): Promise<EngineInfo> {
  const info = ENGINE_INFO.safeParse(await ask(docker.info(), FIRST_ANSWER_TIMEOUT_MS));
  if (!info.success) throw new Error(`The engine is not usable: ${z.prettifyError(info.error)}`);
  return info.data;
}

export function engineCaveats(engine: EngineInfo): string[] {
  return [
    engine.MemoryLimit ? [] : "This Docker engine cannot limit memory.",
    engine.SwapLimit ? [] : "This Docker engine cannot limit swap.",
    engine.CpuCfsQuota ? [] : "This Docker engine cannot limit CPU use.",
    engine.PidsLimit ? [] : "This Docker engine cannot limit the number of processes.",
  ].flat();
}

/** An engine that hangs must not hang its worker. */
export function ask<Value>(request: Promise<Value>, ms: number = REQUEST_TIMEOUT_MS): Promise<Value> {
  return withDeadline(request, { ms, what: "An answer from the Docker engine" });
}

/** For `catch`: lets these HTTP statuses pass as no result, and rethrows all else. */
export function unlessStatus(...statuses: number[]): (error: { statusCode?: number }) => undefined {
  return (error) => {
    if (!statuses.includes(error.statusCode ?? 0)) throw error;
    return undefined;
  };
}
