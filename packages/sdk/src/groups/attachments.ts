import { Group } from "./group.ts";

export class AttachmentsCalls extends Group {}
