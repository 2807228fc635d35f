import type { Area } from "./area.ts";

export const budgets: Area = { samples: async () => ({}), tour: async () => {} };
