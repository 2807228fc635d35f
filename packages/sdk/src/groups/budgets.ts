import { Group } from "./group.ts";

export class BudgetsCalls extends Group {}
