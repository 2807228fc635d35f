-- AlterTable
ALTER TABLE "models" ADD COLUMN     "teamIds" JSONB;

-- AlterTable
ALTER TABLE "repos" ADD COLUMN     "maxRunning" INTEGER,
ADD COLUMN     "needsOtherApprover" BOOLEAN NOT NULL DEFAULT false;

-- AlterTable
ALTER TABLE "tasks" ADD COLUMN     "batchId" TEXT,
ADD COLUMN     "createdById" TEXT;

-- CreateTable
CREATE TABLE "batches" (
    "id" TEXT NOT NULL,
    "teamId" TEXT NOT NULL,
    "name" TEXT NOT NULL,
    "createdBy" JSONB NOT NULL,
    "createdAt" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "endedAt" TIMESTAMPTZ(3),

    CONSTRAINT "batches_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "schedules" (
    "id" TEXT NOT NULL,
    "teamId" TEXT NOT NULL,

    CONSTRAINT "schedules_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "spend" (
    "taskId" TEXT NOT NULL,
    "model" TEXT NOT NULL,
    "at" TIMESTAMPTZ(3) NOT NULL,
    "teamId" TEXT NOT NULL,
    "repoId" TEXT NOT NULL,
    "userId" TEXT,
    "batchId" TEXT,
    "usd" DOUBLE PRECISION NOT NULL,
    "unpricedCalls" INTEGER NOT NULL,

    CONSTRAINT "spend_pkey" PRIMARY KEY ("taskId","model","at")
);

-- CreateTable
CREATE TABLE "memberships" (
    "teamId" TEXT NOT NULL,
    "userId" TEXT NOT NULL,
    "role" TEXT NOT NULL,

    CONSTRAINT "memberships_pkey" PRIMARY KEY ("teamId","userId")
);

-- CreateIndex
CREATE INDEX "batches_teamId_id_idx" ON "batches"("teamId", "id");

-- CreateIndex
CREATE INDEX "spend_teamId_at_idx" ON "spend"("teamId", "at");

-- CreateIndex
CREATE INDEX "spend_userId_at_idx" ON "spend"("userId", "at");

-- CreateIndex
CREATE INDEX "spend_batchId_idx" ON "spend"("batchId");

-- CreateIndex
CREATE INDEX "memberships_userId_idx" ON "memberships"("userId");

-- CreateIndex
CREATE INDEX "tasks_batchId_id_idx" ON "tasks"("batchId", "id");

-- CreateIndex
CREATE INDEX "tasks_teamId_id_idx" ON "tasks"("teamId", "id");

-- CreateIndex
CREATE INDEX "tasks_createdById_id_idx" ON "tasks"("createdById", "id");

-- AddForeignKey
ALTER TABLE "batches" ADD CONSTRAINT "batches_teamId_fkey" FOREIGN KEY ("teamId") REFERENCES "teams"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "schedules" ADD CONSTRAINT "schedules_teamId_fkey" FOREIGN KEY ("teamId") REFERENCES "teams"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "memberships" ADD CONSTRAINT "memberships_teamId_fkey" FOREIGN KEY ("teamId") REFERENCES "teams"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "memberships" ADD CONSTRAINT "memberships_userId_fkey" FOREIGN KEY ("userId") REFERENCES "users"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "tasks" ADD CONSTRAINT "tasks_batchId_fkey" FOREIGN KEY ("batchId") REFERENCES "batches"("id") ON DELETE SET NULL ON UPDATE CASCADE;

-- Until now every member saw every repo.
INSERT INTO "memberships" ("teamId", "userId", "role")
SELECT teams.id, users.id, 'member' FROM teams, users WHERE users.role <> 'admin';

UPDATE "tasks" SET "createdById" = "createdBy"->>'id';

-- What a task has spent so far counts as spent when it last changed.
INSERT INTO "spend" ("taskId", "model", "at", "teamId", "repoId", "userId", "usd", "unpricedCalls")
SELECT id, progress->>'model', date_bin('15 minutes', "updatedAt", 'epoch'), "teamId", "repoId", "createdById",
       (progress->'usage'->>'knownUsd')::float8, 0
FROM "tasks" WHERE (progress->'usage'->>'knownUsd')::float8 > 0;
