import { Group } from "./group.ts";

export class PeopleCalls extends Group {}
