import { describeContainment } from "./suite.ts";

describeContainment({
  driver: "bubblewrap",
  setUp: async () => ({ env: { NIGHTJAR_SANDBOX: "bubblewrap" } }),
  enforcesMemory: false,
  connections: 1200,
});
