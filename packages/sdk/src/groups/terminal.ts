import { Group } from "./group.ts";

export class TerminalCalls extends Group {}
