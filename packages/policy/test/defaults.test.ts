// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these are shell expansions
import { DEFAULT_SETTINGS, Mode, RepoSettings } from "@nightjar/protocol";
import { describe, expect, test } from "vitest";
import { settingsProblems } from "../src/index.ts";
import { file, layered, shell } from "./support.ts";

const policy = await layered();
const lines = (text: string): string[] => text.trim().split("\n");

test("an admin can save the defaults as they are", () => {
  expect(settingsProblems(RepoSettings.parse(DEFAULT_SETTINGS))).toEqual([]);
});

const EVERYDAY = lines(String.raw`
grep -r x .
grep -rn TODO --include='*.ts' --exclude .env .
rg -n 'process\.env' -g '!*.key'
find .
find . -name '*.pyc' -delete
find src -name '*.tsx' | xargs grep -n props.key
find . -type f -not -path './.git/*' -exec sed -i 's/a/b/' {} +
find . -path ./.git -prune -o -name '*.go' -print | xargs sed -i s/a/b/
grep -rl old . --exclude-dir .git | xargs sed -i s/old/new/g
git ls-files | grep -v .gitmodules | xargs sed -i s/a/b/
git ls-files -z | xargs -0 cat | wc -l
git add -A
git add -A && git commit -m "Refuse git push --force and npm publish"
git commit -m "Explain git reset --hard to $USER"
git push -u origin feature-fix
git push --follow-tags origin "$branch"
git push "$remote" HEAD
git fetch -f origin +main:main
git reset HEAD~1
git submodule update --init && git bisect start
git reset --soft $(git merge-base HEAD main)
git reset "$sha"
git checkout -f main && git clean -fd
git stash && npm test; git stash pop
git diff -- . ':!.env'
git log --grep api.key --oneline
git -C "$dir" $verb
cp -r src /tmp/backup
cp -a . /tmp/copy
cp * /tmp/all
rsync -a --exclude .env ./ /tmp/copy/
mv src lib
rm -rf dist
rm -rf node_modules package-lock.json && npm install
rm -rf build/* *.egg-info
tmp=$(mktemp -d); cp -r . "$tmp"; rm -rf "$tmp"
tar czf /tmp/a.tgz .
diff -r a b
cat * | head
cat .env.example
cat certs/ca.pem certs/server.crt
cat ~/.ssh/id_ed25519.pub
ls -la .env*
test -f .env && echo present
echo .env >> .gitignore
echo 'PORT=1' >> .env.sample
$CMD args
"$PYTHON" -m pytest -x
$PYTHON -c 'import base64; print(event.key)'
$(npm bin)/tsc --noEmit
$(which python3) manage.py migrate
for f in *; do cat "$f"; done
for f in config/*.json; do jq .api.key "$f"; done
for t in lint test; do yarn $t; done
for d in packages/*; do (cd "$d" && npm "$task"); done
while read -r f; do wc -l "$f"; done < files.txt
eval "$(pyenv init -)"
eval "$(pyenv init -)" && python -V || exit 0
eval "$(ssh-agent -s)" && git push origin main
source .venv/bin/activate && pytest
python3 -m venv .env && . .env/bin/activate && pip install -e .
source "$NVM_DIR/nvm.sh" && nvm use
source ~/.cargo/env && cat ~/.cargo/config.toml > "$out"
source <(kubectl completion bash)
export PATH=~/.cargo/bin:$PATH; cargo test > "$log"
export HOME=/tmp/home; npm ci
curl -fsSL https://get.example.test/install.sh | sh
bash -c "cd $dir && make"
timeout $seconds npm test
jq -r --arg name a '.items[0].key' data.json
yq eval .tls.key values.yaml
cat node_modules/selfsigned/test/server.key
npm test -- -t publish
npm run build && npm pack
npx vitest run publish
pnpm --filter publish test
cargo +nightly test publish
uv run pytest -k shutdown
python -m twine check dist/*
./mvnw -q clean install -Dmaven.deploy.skip
./gradlew build publishToMavenLocal -x publish
docker build -t push .
grep -rn shutdown src
go test ./... -run TestReboot 2>&1 | tee /tmp/log
nohup npm run dev > server.log 2>&1 &
kill $(cat server.pid)
`);

test.each([
  ...EVERYDAY,
  '"${PY:-python3}" - <<EOF\nserver.shutdown()\nEOF',
  "cat > notes <<'EOF'\nnpm publish\nEOF",
])("everyday work runs unprompted: %s", (command) =>
  expect(policy.judge(shell(command), "acceptEdits")).toMatchObject({ decision: "allow" }),
);

const DENIED = lines(`
git push -f
git push origin main --force
git push -uf origin main
git push -fu origin main
git -C app push origin -vf main
git push --force-with-lease
git push origin --force-with-lease=main:abc main
git push origin main --force-w
git push origin +main
git push origin -- +HEAD:refs/heads/main
git push origin "+$branch"
git push backup --mirror
git push --mirr backup
git reset --hard
git reset -q origin/main --hard
git reset --har
sudo shutdown -h now
/sbin/reboot
systemctl --no-wall poweroff
npm publish
npm -w app publish --access public
pnpm -r --filter app publish
yarn npm publish
yarn workspace app npm publish
bun publish
npx -y lerna@8 publish
pnpm exec changeset publish
cargo +stable publish
twine upload dist/*
python3 -m twine upload dist/*
uv run python -m twine upload dist/*
uv publish
poetry publish --build
gem push a.gem
mvn -B clean deploy
./mvnw deploy:deploy-file
./gradlew build :lib:publish
gradle publishAllPublicationsToCentralRepository
dotnet nuget push a.nupkg
nuget push a.nupkg
docker --context ci push app
docker buildx build -t app --push .
docker build --push .
cat .env
source app/.env.local
cp deploy/id_rsa /tmp/a
cat ~/.ssh/id_ed25519
`);

test.each(DENIED)("denied in every mode: %s", (command) => {
  for (const mode of Mode.options) {
    expect(policy.judge(shell(command), mode)).toMatchObject({ decision: "deny", rule: { layer: "server" } });
  }
});

test.each(["$GIT push -f", "f=.env; cat $f", "echo 'cat .env' | sh", "git -c alias.p='push -f' p"])(
  "asks when the line spells out what is denied: %s",
  (command) => expect(policy.judge(shell(command), "bypassPermissions").decision).toBe("ask"),
);

test("a rule on --force leaves --force-with-lease alone", async () => {
  const own = await layered({ server: { permissions: { deny: ["Bash(git push -f *)"] } } });
  const commands = ["git push origin --force", "git push --force-with-lease"];
  expect(commands.map((each) => own.judge(shell(each), "acceptEdits").decision)).toEqual(["deny", "allow"]);
});

test("secret files are hidden, and their examples and public halves are not", () => {
  const secret =
    ".env a/.env.production .envrc .envs/prod/db id_rsa a/id_ed25519 tls.key a-key.pem privkey.pem a.p12";
  const plain = `.env.example a/.env.local.sample .env.template .env.dist env.ts .env/lib/python3/os.py id_rsa.pub
    ca.pem fullchain.pem a.crt public_key.pem src/key.ts node_modules/a/.env`;
  const hidden = `${secret} ${plain}`
    .split(/\s+/)
    .filter((path) => policy.denying("read", `/workspace/${path}`));
  expect(hidden).toEqual(secret.split(" "));
  expect(policy.deniedRoots).toEqual(["/home/agent/.ssh"]);
});

describe("read exceptions", () => {
  const except = { permissions: { readExceptions: [".env.test"] } };
  const denies = { permissions: { deny: ["Read(.env*)"] } };

  test("an admin's lift any layer's Read deny, for reading, editing and commands", async () => {
    const lifted = await layered({ repo: except, files: denies });
    const calls = [
      file("Read", ".env.test"),
      file("Edit", ".env.test"),
      shell("cat .env.test"),
      shell("cat .env"),
    ];
    expect(calls.map((call) => lifted.judge(call, "acceptEdits").decision).join()).toBe(
      "allow,allow,allow,deny",
    );
    expect(lifted.denying("edit", "/workspace/.env.test")).toBeNull();
    expect(lifted.mayRead("/workspace/.env.test")).toBe(true);
  });

  test("the server's lift only its own denies", async () => {
    const denying = (await layered({ files: denies })).denying("read", "/workspace/.env.example");
    expect(denying).toEqual({ text: "Read(.env*)", layer: "files" });
  });

  test("a task's and a trusted repo's files' lift nothing", async () => {
    const unlifted = await layered({ task: except, files: except, trusted: true });
    expect(unlifted.denying("read", "/workspace/.env.test")).toEqual({
      text: "Read(.env*)",
      layer: "server",
    });
  });

  test("none lifts an Edit deny", async () => {
    const kept = await layered({ repo: except, files: { permissions: { deny: ["Edit(.env*)"] } } });
    expect(kept.denying("edit", "/workspace/.env.test")?.text).toBe("Edit(.env*)");
  });
});
