import { setFlagsFromString } from "node:v8";

/** For a process that runs for weeks beside sandboxes, which need the memory more. Call it before the store loads. */
export function keepMemoryLow(): void {
  // With memory to spare, V8 lets the heap reach four times what is live.
  setFlagsFromString("--heap-growing-percent=30");
  // Optimising one WebAssembly function of a dependency takes 500 MiB and seconds of a core.
  setFlagsFromString("--no-wasm-dynamic-tiering --no-wasm-tier-up");
}
