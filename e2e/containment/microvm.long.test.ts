import { canRunMicrovm, testMicrovmImage } from "@nightjar/testing/microvm-image";
import { describe } from "vitest";
import { describeContainment } from "./suite.ts";

describe.runIf(canRunMicrovm())("the microVM", () =>
  describeContainment({
    driver: "microvm",
    setUp: async () => ({
      env: {
        NIGHTJAR_SANDBOX: "microvm",
        NIGHTJAR_MICROVM_IMAGE: await testMicrovmImage(),
        NIGHTJAR_MICROVM_ACCEL: "tcg",
      },
    }),
    enforcesMemory: true,
    connections: 100,
  }),
);
