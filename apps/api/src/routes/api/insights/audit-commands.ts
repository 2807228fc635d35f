import { type AuditChange, asCheck, type Checks, NOT_RECORDED } from "@nightjar/protocol";
import { changesBetween, Masker, type Store, type TargetRow } from "@nightjar/store";

/** Not JSON, whose escapes would make a command hard to read. */
function checksInWords(checks: Checks): string {
  const lines = checks.map(asCheck).map(({ command, ...options }) => {
    const set = Object.entries(options).map(([name, value]) => `${name}: ${value}`);
    return set.length > 0 ? `${command} (${set.join("; ")})` : command;
  });
  return lines.join("\n");
}

/** By field. Of an http hook's URL only the host is kept. */
function commandsOf(kind: string, row: TargetRow): Record<string, unknown> {
  if (kind === "repo") return { setup: row.setup, checks: checksInWords(row.checks as Checks) };
  if (kind !== "hook") return {};
  return { target: row.kind === "http" ? changesBetween({}, { url: row.target })[0]?.to : row.target };
}

/** A hook without a repo runs in all of them. */
async function maskerFor({ db, repoSecrets }: Store, repoId: string | undefined): Promise<Masker> {
  const repos = await db.repo.findMany({
    where: { id: repoId, secrets: { some: {} } },
    select: { id: true },
  });
  const masker = new Masker();
  for (const { id } of repos) masker.learn(await repoSecrets.open(id));
  return masker;
}

/** Fills in the new value of a command. The old one stays out, since the change may be what took a secret out of it. */
export async function withCommand(
  store: Store,
  { kind, row, repoId }: { kind: string; row: TargetRow | null; repoId: string | undefined },
  change: AuditChange,
): Promise<AuditChange> {
  const command = row && commandsOf(kind, row)[change.field];
  if (!command || typeof command !== "string") return change;
  const masker = await maskerFor(store, repoId);
  return { ...change, from: change.from && NOT_RECORDED, to: masker.mask(command) };
}
