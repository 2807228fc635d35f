import type { Area } from "./area.ts";

export const extensions: Area = { samples: async () => ({}), tour: async () => {} };
