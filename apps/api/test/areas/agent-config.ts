import type { Area } from "./area.ts";

export const agentConfig: Area = { samples: async () => ({}), tour: async () => {} };
