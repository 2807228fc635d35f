import type { Area } from "./area.ts";

export const batches: Area = { samples: async () => ({}), tour: async () => {} };
