-- AlterTable
ALTER TABLE "workers" ADD COLUMN     "registries" JSONB NOT NULL DEFAULT '[]';

-- CreateTable
CREATE TABLE "secrets" (
    "repoId" TEXT NOT NULL,
    "name" TEXT NOT NULL,
    "kind" TEXT NOT NULL,
    "attachment" JSONB,
    "sealedValue" TEXT NOT NULL,
    "updatedAt" TIMESTAMPTZ(3) NOT NULL,

    CONSTRAINT "secrets_pkey" PRIMARY KEY ("repoId","name")
);

-- CreateTable
CREATE TABLE "server_policy" (
    "singleton" BOOLEAN NOT NULL DEFAULT true,
    "settings" JSONB,
    "allowBypass" BOOLEAN NOT NULL DEFAULT false,
    "classifierModel" TEXT,

    CONSTRAINT "server_policy_pkey" PRIMARY KEY ("singleton")
);

-- AddForeignKey
ALTER TABLE "secrets" ADD CONSTRAINT "secrets_repoId_fkey" FOREIGN KEY ("repoId") REFERENCES "repos"("id") ON DELETE CASCADE ON UPDATE CASCADE;
