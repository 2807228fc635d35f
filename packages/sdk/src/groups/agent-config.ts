import { Group } from "./group.ts";

export class AgentConfigCalls extends Group {}
