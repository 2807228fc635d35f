import type { ServiceSettings } from "@nightjar/protocol";
import type { RouteOptions } from "@nightjar/sandbox";
import type { Store } from "@nightjar/store";
import type { Logger } from "pino";
import type { Disks } from "./disks.ts";
import type { Environments } from "./environments.ts";
import type { Folders } from "./folders.ts";

/** What all of a worker's tasks share. */
export interface Services {
  settings: ServiceSettings;
  store: Store;
  logger: Logger;
  disks: Disks;
  environments: Environments;
  folders: Folders;
  route: RouteOptions;
}
