// For an install from git and for the Docker image: makes the checkout itself a package, libraries included.
// npm reads a git dependency's package.json before it builds, so what a build added there would not be installed.
import { rmSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "../root.js";
import { addLibraries, BUILT, layOutService } from "./service.ts";

const target = join(ROOT, BUILT);
rmSync(target, { recursive: true, force: true });
layOutService(target);
addLibraries(target);
