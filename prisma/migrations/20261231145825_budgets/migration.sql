-- CreateTable
CREATE TABLE "budgets" (
    "id" TEXT NOT NULL,
    "teamId" TEXT,
    "userId" TEXT,
    "period" TEXT NOT NULL,
    "timeZone" TEXT NOT NULL,
    "limitUsd" DOUBLE PRECISION NOT NULL,
    "warnAtPercent" INTEGER NOT NULL,

    CONSTRAINT "budgets_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "queue_turns" (
    "requester" TEXT NOT NULL,
    "at" TIMESTAMPTZ(3) NOT NULL,

    CONSTRAINT "queue_turns_pkey" PRIMARY KEY ("requester")
);

-- CreateIndex
CREATE UNIQUE INDEX "budgets_teamId_period_key" ON "budgets"("teamId", "period");

-- CreateIndex
CREATE UNIQUE INDEX "budgets_userId_period_key" ON "budgets"("userId", "period");
