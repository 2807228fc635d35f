import type { Area } from "./area.ts";

export const people: Area = { samples: async () => ({}), tour: async () => {} };
