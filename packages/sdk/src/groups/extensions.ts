import { Group } from "./group.ts";

export class ExtensionsCalls extends Group {}
