import { Group } from "./group.ts";

export class BatchesCalls extends Group {}
