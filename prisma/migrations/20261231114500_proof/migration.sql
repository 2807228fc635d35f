ALTER TABLE "repos"
  ALTER COLUMN "checks" TYPE JSONB USING to_jsonb(COALESCE("checks", ARRAY[]::TEXT[])),
  ALTER COLUMN "checks" SET NOT NULL,
  ADD COLUMN "repairRounds" INTEGER NOT NULL DEFAULT 2,
  ADD COLUMN "testPaths" TEXT[] DEFAULT ARRAY[]::TEXT[],
  ADD COLUMN "checkConfigPaths" TEXT[] DEFAULT ARRAY[]::TEXT[],
  ADD COLUMN "pushNeedsApproval" BOOLEAN NOT NULL DEFAULT false;

ALTER TABLE "tasks" ADD COLUMN "bestOfId" TEXT;
CREATE INDEX "tasks_bestOfId_idx" ON "tasks"("bestOfId");
UPDATE "tasks" SET "progress" = '{"movedTo": null, "held": null, "provedVerdict": null, "pullRequest": null}'::JSONB || "progress";

ALTER TABLE "diffs" ADD COLUMN "sinceLastTurn" BYTEA;

CREATE TABLE "base_runs" (
  "repoId" TEXT NOT NULL,
  "key" TEXT NOT NULL,
  "record" TEXT NOT NULL,
  "createdAt" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

  CONSTRAINT "base_runs_pkey" PRIMARY KEY ("repoId", "key")
);
CREATE INDEX "base_runs_createdAt_idx" ON "base_runs"("createdAt");
ALTER TABLE "base_runs" ADD CONSTRAINT "base_runs_repoId_fkey"
  FOREIGN KEY ("repoId") REFERENCES "repos"("id") ON DELETE CASCADE ON UPDATE CASCADE;
