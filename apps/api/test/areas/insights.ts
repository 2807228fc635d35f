import type { Area } from "./area.ts";

export const insights: Area = { samples: async () => ({}), tour: async () => {} };
