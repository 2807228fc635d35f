import { addTask } from "../harness.ts";
import type { Area } from "./area.ts";

export const terminal: Area = {
  samples: async () => ({}),

  async tour({ api }, { terminal: client }) {
    const { id } = await addTask(api);
    await client.openTerminal(id);
    await client.handBackTerminal(id);
  },
};
