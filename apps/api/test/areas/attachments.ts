import type { Area } from "./area.ts";

export const attachments: Area = {
  samples: async () => ({}),
  tour: async () => {},
};
