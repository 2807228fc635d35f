import type { Task } from "@nightjar/protocol";
import type { NightjarClient } from "@nightjar/sdk";
import type { ApiNode } from "../harness.ts";

/** By operation id: the route with real ids, and a body that fits its schema and has every kind of text. */
export type Samples = Record<string, [route: string, body: Record<string, unknown>]>;

export interface Scene {
  api: ApiNode;
  /** A task that waits for an approval. Its repo, its team and a default model exist. */
  task: Task;
  approvalId: string;
}

/** An area's share of the tests that cover every route. */
export interface Area {
  /** For each route that takes a body. What they name belongs to the task's team. */
  samples(scene: Scene): Promise<Samples>;
  /** Calls each route with success, through the SDK where it has a method. The client has the admin token. */
  tour(scene: Scene, client: NightjarClient): Promise<void>;
  /** The ids of operations that are not meant for the SDK, such as a browser's redirect. */
  outsideSdk?: string[];
  /** The ids of operations that need no credentials. */
  open?: string[];
}
