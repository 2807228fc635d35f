-- CreateTable
CREATE TABLE "slack_connection" (
    "workspaceId" TEXT NOT NULL,
    "singleton" BOOLEAN NOT NULL DEFAULT true,
    "workspace" TEXT NOT NULL,
    "botUserId" TEXT NOT NULL,
    "botName" TEXT NOT NULL,
    "transport" TEXT NOT NULL,
    "apiUrl" TEXT NOT NULL,
    "sealedTokens" TEXT NOT NULL,
    "heardAt" TIMESTAMPTZ(3),
    "socketTrouble" TEXT,
    "postTrouble" TEXT,
    "pausedUntil" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "slack_connection_pkey" PRIMARY KEY ("workspaceId")
);

-- CreateTable
CREATE TABLE "slack_links" (
    "slackUserId" TEXT NOT NULL,
    "workspaceId" TEXT NOT NULL,
    "name" TEXT NOT NULL,
    "handle" TEXT NOT NULL,
    "userId" TEXT NOT NULL,
    "createdAt" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "slack_links_pkey" PRIMARY KEY ("slackUserId")
);

-- CreateTable
CREATE TABLE "slack_link_offers" (
    "secretHash" TEXT NOT NULL,
    "workspaceId" TEXT NOT NULL,
    "slackUserId" TEXT NOT NULL,
    "name" TEXT NOT NULL,
    "handle" TEXT NOT NULL,
    "expiresAt" TIMESTAMPTZ(3) NOT NULL,

    CONSTRAINT "slack_link_offers_pkey" PRIMARY KEY ("secretHash")
);

-- CreateTable
CREATE TABLE "slack_channels" (
    "id" TEXT NOT NULL,
    "workspaceId" TEXT NOT NULL,
    "repoId" TEXT NOT NULL,

    CONSTRAINT "slack_channels_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "slack_threads" (
    "taskId" TEXT NOT NULL,
    "teamId" TEXT NOT NULL,
    "workspaceId" TEXT NOT NULL,
    "channelId" TEXT NOT NULL,
    "threadTs" TEXT NOT NULL,
    "seq" INTEGER NOT NULL DEFAULT 0,
    "dueAt" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "holder" TEXT,
    "failures" INTEGER NOT NULL DEFAULT 0,

    CONSTRAINT "slack_threads_pkey" PRIMARY KEY ("taskId")
);

-- CreateTable
CREATE TABLE "slack_messages" (
    "taskId" TEXT NOT NULL,
    "key" TEXT NOT NULL,
    "ts" TEXT,
    "digest" TEXT,

    CONSTRAINT "slack_messages_pkey" PRIMARY KEY ("taskId","key")
);

-- CreateTable
CREATE TABLE "slack_jobs" (
    "id" TEXT NOT NULL,
    "position" BIGSERIAL NOT NULL,
    "workspaceId" TEXT NOT NULL,
    "lane" TEXT,
    "sealedWork" TEXT,
    "runAt" TIMESTAMPTZ(3) DEFAULT CURRENT_TIMESTAMP,
    "attempts" INTEGER NOT NULL DEFAULT 0,
    "createdAt" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "slack_jobs_pkey" PRIMARY KEY ("id")
);

-- CreateIndex
CREATE UNIQUE INDEX "slack_connection_singleton_key" ON "slack_connection"("singleton");

-- CreateIndex
CREATE UNIQUE INDEX "slack_links_userId_key" ON "slack_links"("userId");

-- CreateIndex
CREATE INDEX "slack_threads_dueAt_idx" ON "slack_threads"("dueAt");

-- CreateIndex
CREATE UNIQUE INDEX "slack_threads_channelId_threadTs_key" ON "slack_threads"("channelId", "threadTs");

-- CreateIndex
CREATE INDEX "slack_jobs_runAt_idx" ON "slack_jobs"("runAt");

-- AddForeignKey
ALTER TABLE "slack_links" ADD CONSTRAINT "slack_links_workspaceId_fkey" FOREIGN KEY ("workspaceId") REFERENCES "slack_connection"("workspaceId") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "slack_links" ADD CONSTRAINT "slack_links_userId_fkey" FOREIGN KEY ("userId") REFERENCES "users"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "slack_link_offers" ADD CONSTRAINT "slack_link_offers_workspaceId_fkey" FOREIGN KEY ("workspaceId") REFERENCES "slack_connection"("workspaceId") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "slack_channels" ADD CONSTRAINT "slack_channels_workspaceId_fkey" FOREIGN KEY ("workspaceId") REFERENCES "slack_connection"("workspaceId") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "slack_threads" ADD CONSTRAINT "slack_threads_workspaceId_fkey" FOREIGN KEY ("workspaceId") REFERENCES "slack_connection"("workspaceId") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "slack_messages" ADD CONSTRAINT "slack_messages_taskId_fkey" FOREIGN KEY ("taskId") REFERENCES "slack_threads"("taskId") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "slack_jobs" ADD CONSTRAINT "slack_jobs_workspaceId_fkey" FOREIGN KEY ("workspaceId") REFERENCES "slack_connection"("workspaceId") ON DELETE CASCADE ON UPDATE CASCADE;
