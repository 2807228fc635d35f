#!/usr/bin/env node
// The `nightjar` command of an installed package. It is there even if the install built nothing.
import { existsSync } from "node:fs";

const launcher = new URL("../built/scripts/installed.js", import.meta.url);
if (existsSync(launcher)) {
  await import(launcher.href);
} else {
  process.stderr.write(
    "This copy of Nightjar is not built. An install from git needs npm to run its `prepare` script, and a " +
      "tarball must come from `npm run package`: see docs/install.md. In a clone, use `npm run -s nightjar`.\n",
  );
  process.exitCode = 1;
}
