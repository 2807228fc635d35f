import { Group } from "./group.ts";

export class ReportsCalls extends Group {}
