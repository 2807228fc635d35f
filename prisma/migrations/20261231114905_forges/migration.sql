-- CreateTable
CREATE TABLE "forges" (
    "repoId" TEXT NOT NULL,
    "type" TEXT,
    "apiUrl" TEXT,
    "sealedAuth" TEXT,
    "sealedWebhookSecret" TEXT NOT NULL,
    "triggers" TEXT NOT NULL DEFAULT 'off',
    "label" TEXT NOT NULL,
    "mention" TEXT NOT NULL,
    "maxFollowUps" INTEGER NOT NULL,
    "pollCursor" TEXT,
    "pollAt" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "pollHeldUntil" TIMESTAMPTZ(3),
    "heardAt" TIMESTAMPTZ(3),
    "trouble" TEXT,
    "troubleAt" TIMESTAMPTZ(3),

    CONSTRAINT "forges_pkey" PRIMARY KEY ("repoId")
);

-- CreateTable
CREATE TABLE "forge_jobs" (
    "id" TEXT NOT NULL,
    "repoId" TEXT NOT NULL,
    "place" TEXT NOT NULL,
    "key" TEXT NOT NULL,
    "work" TEXT,
    "runAt" TIMESTAMPTZ(3) DEFAULT CURRENT_TIMESTAMP,
    "attempts" INTEGER NOT NULL DEFAULT 0,
    "taskId" TEXT,
    "turn" INTEGER,
    "outcome" TEXT,
    "createdAt" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "forge_jobs_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "forge_links" (
    "taskId" TEXT NOT NULL,
    "place" TEXT NOT NULL,
    "issue" INTEGER,
    "pullRequest" INTEGER,
    "shown" TEXT,
    "followUps" INTEGER NOT NULL DEFAULT 0,
    "checkedAt" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "forge_links_pkey" PRIMARY KEY ("taskId")
);

-- CreateIndex
CREATE INDEX "forge_jobs_runAt_idx" ON "forge_jobs"("runAt");

-- CreateIndex
CREATE INDEX "forge_jobs_repoId_id_idx" ON "forge_jobs"("repoId", "id");

-- CreateIndex
CREATE UNIQUE INDEX "forge_jobs_repoId_place_key_key" ON "forge_jobs"("repoId", "place", "key");

-- CreateIndex
CREATE INDEX "forge_links_place_issue_idx" ON "forge_links"("place", "issue");

-- CreateIndex
CREATE INDEX "forge_links_place_pullRequest_idx" ON "forge_links"("place", "pullRequest");

-- AddForeignKey
ALTER TABLE "forges" ADD CONSTRAINT "forges_repoId_fkey" FOREIGN KEY ("repoId") REFERENCES "repos"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "forge_jobs" ADD CONSTRAINT "forge_jobs_repoId_fkey" FOREIGN KEY ("repoId") REFERENCES "repos"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "forge_links" ADD CONSTRAINT "forge_links_taskId_fkey" FOREIGN KEY ("taskId") REFERENCES "tasks"("id") ON DELETE CASCADE ON UPDATE CASCADE;
