import type { Area } from "./area.ts";

export const terminal: Area = {
  samples: async () => ({}),
  tour: async () => {},
};
