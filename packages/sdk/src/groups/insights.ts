import { Group } from "./group.ts";

export class InsightsCalls extends Group {}
