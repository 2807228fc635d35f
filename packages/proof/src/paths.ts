import ignore, { type Ignore } from "ignore";

export type Matcher = (path: string) => boolean;

function words(text: string): string[] {
  return text.trim().split(/\s+/);
}

/**
 * The syntax is that of .gitignore, but the last pattern to match decides, so `!` works inside a folder too. A matcher
 * remembers every path that it has seen, so none may outlive its proof.
 */
export function matcherOf(patterns: string[], otherwise: Matcher = () => false): Matcher {
  const runs: { verdict: boolean; rules: Ignore }[] = [];
  for (const pattern of patterns) {
    const verdict = !pattern.startsWith("!");
    if (runs.at(-1)?.verdict !== verdict)
      runs.push({ verdict, rules: ignore({ ignorecase: false, allowRelativePaths: true }) });
    runs.at(-1)?.rules.add(pattern.replace(/^!?(\.(?=\/))?/, ""));
  }
  return (path) => runs.findLast(({ rules }) => rules.ignores(path))?.verdict ?? otherwise(path);
}

export const TESTS = words(`
    test/ tests/ Tests/ __tests__/ spec/ e2e/ testdata/ __snapshots__/ __mocks__/ __fixtures__/ cypress/ *.Tests/
    test.* tests.* *.test.* *.spec.* *.test-d.* *_test.* *-test.* *_tests.* test_* test-*.js test-*.mjs test-*.ts
    conftest.py *_spec.rb *Test.java *Tests.java *IT.java *Test.kt *Test.scala *Spec.scala *Tests.cs *Test.php
    *Tests.swift *.snap *.feature *.bats !*.md !.github/ !.gitea/ !.forgejo/`);

export const CHECK_CONFIG = words(`
    jest.config.* jest.setup.* vitest.config.* vitest.setup.* vitest.workspace.* vite.config.* .mocharc* mocha.opts
    karma.conf.* playwright.config.* cypress.config.* ava.config.* jasmine.json .taprc .nycrc* .c8rc* node.config.json
    tsconfig*.json jsconfig.json biome.json* eslint.config.* .eslintrc* .eslintignore .oxlintrc* .prettierrc*
    prettier.config.* .prettierignore .stylelintrc* .npmrc bunfig.toml turbo.json nx.json
    conftest.py pytest.ini .pytest.ini pytest.toml tox.ini noxfile.py .coveragerc .flake8 mypy.ini .mypy.ini
    ruff.toml .ruff.toml .pylintrc pyrightconfig.json sitecustomize.py usercustomize.py *.pth /pytest.py /unittest.py
    .pre-commit-config.yaml .golangci.* **/.cargo/config* **/.config/nextest.toml clippy.toml .clippy.toml rustfmt.toml
    .rustfmt.toml **/.mvn/*.config junit-platform.properties checkstyle.xml .rspec .rubocop.yml Rakefile phpunit.xml*
    phpstan.neon* *.runsettings .shellcheckrc`);

/** They say how the product is built too, so only some changes to them are to the checks. */
export const BUILD_FILES =
  words(`pom.xml *.gradle *.gradle.kts gradle.properties build.sbt CMakeLists.txt meson.build setup.py setup.cfg
    mix.exs *.csproj *.fsproj Directory.Build.props pnpm-workspace.yaml go.work`);

export const CI_FILES = words(`
    .github/workflows/ .github/actions/ .gitea/workflows/ .forgejo/workflows/ .gitlab-ci.yml .gitlab/ci/ .circleci/
    .buildkite/ .woodpecker* .drone.yml .travis.yml azure-pipelines.yml bitbucket-pipelines.yml appveyor.yml
    .appveyor.yml cloudbuild.yaml Jenkinsfile /.ci/ CODEOWNERS`);

export const DEPENDENCY_LISTS = words(`
    package.json package-lock.json npm-shrinkwrap.json pnpm-lock.yaml pnpm-workspace.yaml yarn.lock bun.lock bun.lockb
    deno.json deno.lock pyproject.toml setup.py setup.cfg uv.lock poetry.lock pdm.lock Pipfile Pipfile.lock pylock.toml
    *requirements*.txt *requirements*.in constraints*.txt **/requirements/*.txt environment.yml pixi.toml pixi.lock
    go.mod go.sum go.work Cargo.toml Cargo.lock pom.xml build.gradle build.gradle.kts gradle.lockfile libs.versions.toml
    build.sbt Gemfile Gemfile.lock *.gemspec composer.json composer.lock mix.exs mix.lock pubspec.yaml pubspec.lock
    Package.swift Package.resolved packages.lock.json Directory.Packages.props *.csproj conanfile.* vcpkg.json
    .gitmodules **/patches/*.patch`);

export const AGENT_CONFIG = words(`
    .claude/ CLAUDE.md CLAUDE.local.md AGENTS.md GEMINI.md .mcp.json .codex/ .cursor/ .cursorrules .windsurfrules
    .openhands/ .github/copilot-instructions.md .devcontainer/ .devcontainer.json`);
