import type { NextConfig } from "next";

const config: NextConfig = {
  output: "export",
  agentRules: false,
  // `npm run typecheck` does this, so that a first start need not wait for it.
  typescript: { ignoreBuildErrors: true },
};

export default config;
