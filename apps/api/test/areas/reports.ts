import type { Area } from "./area.ts";

export const reports: Area = { samples: async () => ({}), tour: async () => {} };
