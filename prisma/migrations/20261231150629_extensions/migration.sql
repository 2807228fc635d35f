-- CreateTable
CREATE TABLE "admin_hooks" (
    "id" TEXT NOT NULL,
    "repoId" TEXT,
    "name" TEXT NOT NULL,
    "event" TEXT NOT NULL,
    "matcher" TEXT NOT NULL DEFAULT '',
    "kind" TEXT NOT NULL,
    "target" TEXT NOT NULL,
    "sealedHeaders" TEXT,
    "timeoutSeconds" INTEGER,
    "failureBlocks" BOOLEAN NOT NULL DEFAULT false,
    "enabled" BOOLEAN NOT NULL DEFAULT true,
    "updatedAt" TIMESTAMPTZ(3) NOT NULL,

    CONSTRAINT "admin_hooks_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "mcp_credentials" (
    "id" TEXT NOT NULL,
    "repoId" TEXT NOT NULL,
    "origin" TEXT NOT NULL,
    "header" TEXT NOT NULL,
    "scheme" TEXT NOT NULL,
    "sealedValue" TEXT NOT NULL,
    "updatedAt" TIMESTAMPTZ(3) NOT NULL,

    CONSTRAINT "mcp_credentials_pkey" PRIMARY KEY ("id")
);

-- CreateIndex
CREATE UNIQUE INDEX "mcp_credentials_repoId_origin_header_key" ON "mcp_credentials"("repoId", "origin", "header");

-- AddForeignKey
ALTER TABLE "admin_hooks" ADD CONSTRAINT "admin_hooks_repoId_fkey" FOREIGN KEY ("repoId") REFERENCES "repos"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "mcp_credentials" ADD CONSTRAINT "mcp_credentials_repoId_fkey" FOREIGN KEY ("repoId") REFERENCES "repos"("id") ON DELETE CASCADE ON UPDATE CASCADE;
