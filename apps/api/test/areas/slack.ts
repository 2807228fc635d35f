import type { Area } from "./area.ts";

export const slack: Area = {
  samples: async () => ({}),
  tour: async () => {},
};
