import type { Area } from "./area.ts";

export const insights: Area = {
  samples: async () => ({}),
  async tour(_scene, { insights }): Promise<void> {
    await insights.getDashboard();
    await insights.getCharts({ by: "person", timeZone: "Europe/Berlin" });
    await insights.taskFilters();
    await insights.listAudit({ q: "cart" });
    await insights.auditFilters();
    await (await insights.exportAudit({ format: "csv" })).text();
  },
};
