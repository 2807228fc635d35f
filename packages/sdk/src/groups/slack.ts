import { Group } from "./group.ts";

export class SlackCalls extends Group {}
