import { createBubblewrapDriver } from "./bubblewrap/driver.ts";
import type { DriverOptions, SandboxDriver } from "./contract.ts";

export function openDriver(options: DriverOptions): Promise<SandboxDriver> {
  return createBubblewrapDriver(options);
}
