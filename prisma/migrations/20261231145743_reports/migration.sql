-- CreateTable
CREATE TABLE "night_settings" (
    "teamId" TEXT NOT NULL,
    "timeZone" TEXT NOT NULL,
    "hour" INTEGER NOT NULL,

    CONSTRAINT "night_settings_pkey" PRIMARY KEY ("teamId")
);

-- CreateTable
CREATE TABLE "trial_merges" (
    "id" TEXT NOT NULL,
    "repoId" TEXT NOT NULL,
    "plan" TEXT NOT NULL,
    "result" TEXT,
    "problem" TEXT,
    "checkedAt" TIMESTAMPTZ(3),
    "dueAt" TIMESTAMPTZ(3),

    CONSTRAINT "trial_merges_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "announcements" (
    "id" TEXT NOT NULL,
    "key" TEXT NOT NULL,
    "kind" TEXT NOT NULL,
    "teamId" TEXT,
    "userId" TEXT,
    "title" TEXT NOT NULL,
    "text" TEXT NOT NULL,
    "path" TEXT NOT NULL,
    "topic" TEXT NOT NULL,
    "approvalId" TEXT,
    "taskId" TEXT,
    "taskStatus" TEXT,
    "batchId" TEXT,
    "addressed" BOOLEAN NOT NULL DEFAULT false,
    "createdAt" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "announcements_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "notifications" (
    "id" TEXT NOT NULL,
    "announcementId" TEXT NOT NULL,
    "channel" TEXT NOT NULL,
    "recipient" TEXT NOT NULL,
    "status" TEXT NOT NULL DEFAULT 'pending',
    "dueAt" TIMESTAMPTZ(3) NOT NULL,
    "heldUntil" TIMESTAMPTZ(3),
    "attempts" INTEGER NOT NULL DEFAULT 0,
    "outcome" TEXT,

    CONSTRAINT "notifications_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "notification_choices" (
    "userId" TEXT NOT NULL,
    "choices" JSONB NOT NULL,

    CONSTRAINT "notification_choices_pkey" PRIMARY KEY ("userId")
);

-- CreateTable
CREATE TABLE "browsers" (
    "id" TEXT NOT NULL,
    "userId" TEXT NOT NULL,
    "name" TEXT NOT NULL,
    "endpointHash" TEXT NOT NULL,
    "sealedSubscription" TEXT NOT NULL,
    "createdAt" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "browsers_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "mail_server" (
    "singleton" BOOLEAN NOT NULL DEFAULT true,
    "host" TEXT NOT NULL,
    "port" INTEGER NOT NULL,
    "security" TEXT NOT NULL,
    "username" TEXT,
    "sealedPassword" TEXT,
    "from" TEXT NOT NULL,

    CONSTRAINT "mail_server_pkey" PRIMARY KEY ("singleton")
);

-- CreateTable
CREATE TABLE "team_webhooks" (
    "teamId" TEXT NOT NULL,
    "sealedUrl" TEXT NOT NULL,
    "sealedSecret" TEXT NOT NULL,
    "kinds" TEXT[],

    CONSTRAINT "team_webhooks_pkey" PRIMARY KEY ("teamId")
);

-- CreateIndex
CREATE INDEX "trial_merges_dueAt_idx" ON "trial_merges"("dueAt");

-- CreateIndex
CREATE UNIQUE INDEX "announcements_key_key" ON "announcements"("key");

-- CreateIndex
CREATE INDEX "announcements_addressed_id_idx" ON "announcements"("addressed", "id");

-- CreateIndex
CREATE INDEX "announcements_topic_idx" ON "announcements"("topic");

-- CreateIndex
CREATE INDEX "notifications_status_dueAt_idx" ON "notifications"("status", "dueAt");

-- CreateIndex
CREATE INDEX "notifications_recipient_id_idx" ON "notifications"("recipient", "id");

-- CreateIndex
CREATE INDEX "notifications_announcementId_idx" ON "notifications"("announcementId");

-- CreateIndex
CREATE UNIQUE INDEX "browsers_endpointHash_key" ON "browsers"("endpointHash");

-- CreateIndex
CREATE INDEX "browsers_userId_idx" ON "browsers"("userId");

-- AddForeignKey
ALTER TABLE "notifications" ADD CONSTRAINT "notifications_announcementId_fkey" FOREIGN KEY ("announcementId") REFERENCES "announcements"("id") ON DELETE CASCADE ON UPDATE CASCADE;
