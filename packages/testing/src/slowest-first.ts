import { BaseSequencer, type TestSpecification } from "vitest/node";

/** Their time does not follow from their size, by which vitest orders the files of a first run. */
const SLOW = /(microvm|docker|restarts|storm|redis|frozen|killed|compaction|slots)\.(long\.)?test\.ts$/;

/** A slow file that starts last would leave the other cores idle. */
export class SlowestFirst extends BaseSequencer {
  override async sort(files: TestSpecification[]): Promise<TestSpecification[]> {
    const { slow = [], other = [] } = Object.groupBy(await super.sort(files), ({ moduleId }) =>
      SLOW.test(moduleId) ? "slow" : "other",
    );
    return [...slow, ...other];
  }
}
