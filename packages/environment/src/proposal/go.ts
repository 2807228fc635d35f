import { inFolder } from "../files.ts";
import { isBelow } from "../project-folders.ts";
import type { Project, Survey } from "./survey.ts";

/** It needs Go 1.24. The tests run without it too. */
const INSTALL_GOTESTSUM =
  "command -v gotestsum >/dev/null || GOBIN=~/.local/bin go install gotest.tools/gotestsum@v1.13.0 || " +
  "echo 'Without gotestsum, the Go tests are judged by their exit code.'";

export function goProjects(survey: Survey): Project[] {
  const workspaces = survey.folders(/^go\.work$/);
  const modules = survey
    .folders(/^go\.mod$/)
    .filter((folder) => !workspaces.some((root) => root === folder || isBelow(folder, root)));
  return [...workspaces, ...modules].map((folder) => {
    const isWorkspace = workspaces.includes(folder);
    const packages = isWorkspace ? "$(go list -m -f '{{.Path}}/...')" : "./...";
    const reported = `gotestsum --junitfile "${survey.report()}" -- ${packages}`;
    return {
      tool: "go",
      path: inFolder(folder, isWorkspace ? "go.work" : "go.mod"),
      tools: [INSTALL_GOTESTSUM],
      setup: [
        ...(survey.has(folder, "vendor/modules.txt") ? [] : ["go mod download"]),
        // It fills the build cache, which the snapshot keeps.
        `(go vet ${packages} || true)`,
      ],
      checks: [
        `go vet ${packages}`,
        `if command -v gotestsum >/dev/null; then ${reported}; else go test ${packages}; fi`,
      ],
    };
  });
}
