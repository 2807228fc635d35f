-- CreateTable
CREATE TABLE "team_instructions" (
    "teamId" TEXT NOT NULL,
    "text" TEXT NOT NULL,
    "updatedBy" JSONB NOT NULL,
    "updatedAt" TIMESTAMPTZ(3) NOT NULL,

    CONSTRAINT "team_instructions_pkey" PRIMARY KEY ("teamId")
);

-- CreateTable
CREATE TABLE "memory_changes" (
    "id" TEXT NOT NULL,
    "repoId" TEXT NOT NULL,
    "version" INTEGER NOT NULL,
    "before" TEXT NOT NULL,
    "text" TEXT NOT NULL,
    "task" JSONB,
    "by" JSONB,
    "reverts" INTEGER,
    "createdAt" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "memory_changes_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "plugins" (
    "id" TEXT NOT NULL,
    "repoId" TEXT NOT NULL,
    "name" TEXT NOT NULL,
    "description" TEXT NOT NULL,
    "version" TEXT,
    "url" TEXT,
    "path" TEXT NOT NULL,
    "commit" TEXT NOT NULL,
    "entry" TEXT NOT NULL,
    "enabledBy" JSONB NOT NULL,
    "enabledAt" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "plugins_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "plugin_files" (
    "pluginId" TEXT NOT NULL,
    "path" TEXT NOT NULL,
    "origin" TEXT NOT NULL,
    "isExecutable" BOOLEAN NOT NULL,
    "bytes" BYTEA NOT NULL,

    CONSTRAINT "plugin_files_pkey" PRIMARY KEY ("pluginId","path")
);

-- CreateIndex
CREATE UNIQUE INDEX "memory_changes_repoId_version_key" ON "memory_changes"("repoId", "version");

-- CreateIndex
CREATE UNIQUE INDEX "plugins_repoId_name_key" ON "plugins"("repoId", "name");

-- AddForeignKey
ALTER TABLE "plugin_files" ADD CONSTRAINT "plugin_files_pluginId_fkey" FOREIGN KEY ("pluginId") REFERENCES "plugins"("id") ON DELETE CASCADE ON UPDATE CASCADE;
