import { REPORTS_VARIABLE } from "@nightjar/protocol";
import { XMLValidator } from "fast-xml-parser";
import { inFolder } from "../files.ts";
import { isBelow } from "../project-folders.ts";
import type { Pin } from "../toolchains/pins.ts";
import type { Project, Survey } from "./survey.ts";

/** The official image comes with these. The first builds most older code too. */
const JAVA_RELEASES = [17, 21, 25];
const PINNABLE_RELEASES = [8, 11, ...JAVA_RELEASES];
const MAVEN = "mvn --batch-mode --no-transfer-progress";
/** Surefire fetches its provider only on finding a test class, so this finds them all and runs no method. */
const NO_TESTS = "-Dtest='*Test*#none' -Dsurefire.failIfNoSpecifiedTests=false -DfailIfNoTests=false";
const FIND_REPORTS = "find . -path '*/surefire-reports/TEST-*.xml'";
/** Surefire's folder cannot be set from the command line. */
const CHECK = [
  `${FIND_REPORTS} -delete`,
  `status=0; ${MAVEN} --fail-at-end test || status=$?`,
  `${FIND_REPORTS} -exec sh -c 'cp "$0" "$(mktemp -p "$${REPORTS_VARIABLE}" --suffix=.xml)"' {} ';'`,
  "exit $status",
].join("; ");

export async function mavenProjects(survey: Survey, pins: Pin[]): Promise<Project[]> {
  const folders = survey.folders(/^pom\.xml$/);
  const pinned = Number(pins.find(({ tool }) => tool === "java")?.range);
  const projects: Project[] = [];
  for (const folder of folders.filter((one) => !folders.some((root) => isBelow(one, root)))) {
    const path = inFolder(folder, "pom.xml");
    const pom = await survey.text(path);
    const fault = pom === "" || XMLValidator.validate(pom);
    if (fault !== true) survey.notes.add(`${path}, line ${fault.err.line}: ${fault.err.msg}`);
    const levels = [
      ...pom.matchAll(/<(?:java\.version|(?:maven\.compiler\.)?(?:release|source|target))>(\d+)</g),
    ];
    const java = pinned
      ? PINNABLE_RELEASES.find((release) => release >= pinned)
      : JAVA_RELEASES.find((release) => levels.every(([, level]) => release >= Number(level)));
    projects.push({
      ...{ tool: "maven", path, image: `maven:3-eclipse-temurin${java ? `-${java}` : ""}` },
      setup: [`${MAVEN} test ${NO_TESTS} -Dmaven.test.failure.ignore`],
      checks: [CHECK],
    });
  }
  return projects;
}
