-- AlterTable
ALTER TABLE "batches" ADD COLUMN     "cancelledAt" TIMESTAMPTZ(3),
ADD COLUMN     "deadline" TIMESTAMPTZ(3),
ADD COLUMN     "maxRunning" INTEGER,
ADD COLUMN     "maxToReview" INTEGER,
ADD COLUMN     "maxUsd" DOUBLE PRECISION,
ADD COLUMN     "rehearsalIds" TEXT[] DEFAULT ARRAY[]::TEXT[],
ADD COLUMN     "scheduleId" TEXT,
ADD COLUMN     "startAt" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP;

-- AlterTable
ALTER TABLE "schedules" ADD COLUMN     "author" JSONB NOT NULL,
ADD COLUMN     "authorTokenId" TEXT,
ADD COLUMN     "createdAt" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
ADD COLUMN     "cron" TEXT NOT NULL,
ADD COLUMN     "name" TEXT NOT NULL,
ADD COLUMN     "nextRunAt" TIMESTAMPTZ(3),
ADD COLUMN     "plan" JSONB NOT NULL,
ADD COLUMN     "timeZone" TEXT NOT NULL,
ADD COLUMN     "trouble" TEXT;

-- CreateTable
CREATE TABLE "batch_entries" (
    "taskId" TEXT NOT NULL,
    "batchId" TEXT NOT NULL,
    "position" INTEGER NOT NULL,
    "afterTaskId" TEXT,
    "hold" JSONB,
    "started" BOOLEAN NOT NULL DEFAULT false,
    "goneAtCommit" TEXT,

    CONSTRAINT "batch_entries_pkey" PRIMARY KEY ("taskId")
);

-- CreateTable
CREATE TABLE "firings" (
    "id" TEXT NOT NULL,
    "scheduleId" TEXT NOT NULL,
    "dueAt" TIMESTAMPTZ(3) NOT NULL,
    "outcome" TEXT NOT NULL,
    "message" TEXT NOT NULL,
    "batchId" TEXT,

    CONSTRAINT "firings_pkey" PRIMARY KEY ("id")
);

-- CreateIndex
CREATE INDEX "batch_entries_batchId_position_idx" ON "batch_entries"("batchId", "position");

-- CreateIndex
CREATE INDEX "firings_scheduleId_id_idx" ON "firings"("scheduleId", "id");

-- CreateIndex
CREATE INDEX "firings_batchId_idx" ON "firings"("batchId");

-- CreateIndex
CREATE INDEX "batches_scheduleId_idx" ON "batches"("scheduleId");

-- CreateIndex
CREATE INDEX "batches_endedAt_idx" ON "batches"("endedAt");

-- CreateIndex
CREATE INDEX "schedules_teamId_id_idx" ON "schedules"("teamId", "id");

-- CreateIndex
CREATE INDEX "schedules_nextRunAt_idx" ON "schedules"("nextRunAt");

-- AddForeignKey
ALTER TABLE "batches" ADD CONSTRAINT "batches_scheduleId_fkey" FOREIGN KEY ("scheduleId") REFERENCES "schedules"("id") ON DELETE SET NULL ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "batch_entries" ADD CONSTRAINT "batch_entries_batchId_fkey" FOREIGN KEY ("batchId") REFERENCES "batches"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "firings" ADD CONSTRAINT "firings_scheduleId_fkey" FOREIGN KEY ("scheduleId") REFERENCES "schedules"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "firings" ADD CONSTRAINT "firings_batchId_fkey" FOREIGN KEY ("batchId") REFERENCES "batches"("id") ON DELETE SET NULL ON UPDATE CASCADE;
