import { relative } from "node:path";
import { BaseSequencer, type TestSpecification } from "vitest/node";

/** Their time does not follow from their size, by which vitest orders the files of a first run. */
const SLOW =
  /^(e2e|chaos|apps\/worker|packages\/workspace)\/|(microvm|docker|bubblewrap)\.(long\.)?test\.ts$/;

/** A slow file that starts last would leave the other cores idle. A process is reused only within a project. */
export class SlowestFirst extends BaseSequencer {
  override async sort(files: TestSpecification[]): Promise<TestSpecification[]> {
    const rank = ({ project, moduleId }: TestSpecification): number =>
      (project.config.isolate ? 0 : 2) + (SLOW.test(relative(project.config.root, moduleId)) ? 0 : 1);
    return (await super.sort(files)).toSorted((one, other) => rank(one) - rank(other));
  }
}
