-- CreateTable
CREATE TABLE "audit_entries" (
    "id" UUID NOT NULL,
    "at" TIMESTAMPTZ(3) NOT NULL,
    "actorId" TEXT,
    "actorName" TEXT NOT NULL,
    "tokenId" TEXT,
    "action" TEXT NOT NULL,
    "targetKind" TEXT NOT NULL,
    "targetId" TEXT,
    "targetName" TEXT,
    "teamId" TEXT,
    "repoId" TEXT,
    "changes" JSONB NOT NULL,
    "requestKey" TEXT,
    "words" tsvector NOT NULL,

    CONSTRAINT "audit_entries_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "task_facts" (
    "id" TEXT NOT NULL,
    "kind" TEXT NOT NULL,
    "teamId" TEXT NOT NULL,
    "repoId" TEXT NOT NULL,
    "userId" TEXT,
    "batchId" TEXT,
    "createdAt" TIMESTAMPTZ(3) NOT NULL,
    "model" TEXT NOT NULL,
    "status" TEXT NOT NULL,
    "verdict" TEXT,
    "pullRequest" TEXT,
    "runMs" DOUBLE PRECISION NOT NULL,
    "approvals" INTEGER NOT NULL,
    "words" tsvector,

    CONSTRAINT "task_facts_pkey" PRIMARY KEY ("id")
);

-- CreateIndex
CREATE UNIQUE INDEX "audit_entries_requestKey_key" ON "audit_entries"("requestKey");

-- CreateIndex
CREATE INDEX "audit_entries_actorId_id_idx" ON "audit_entries"("actorId", "id");

-- CreateIndex
CREATE INDEX "audit_entries_tokenId_id_idx" ON "audit_entries"("tokenId", "id");

-- CreateIndex
CREATE INDEX "audit_entries_action_id_idx" ON "audit_entries"("action", "id");

-- CreateIndex
CREATE INDEX "audit_entries_targetId_id_idx" ON "audit_entries"("targetId", "id");

-- CreateIndex
CREATE INDEX "audit_entries_teamId_id_idx" ON "audit_entries"("teamId", "id");

-- CreateIndex
CREATE INDEX "audit_entries_repoId_id_idx" ON "audit_entries"("repoId", "id");

-- CreateIndex
CREATE INDEX "audit_entries_words_idx" ON "audit_entries" USING GIN ("words");

-- CreateIndex
CREATE INDEX "task_facts_createdAt_idx" ON "task_facts"("createdAt");

-- CreateIndex
CREATE INDEX "task_facts_teamId_createdAt_idx" ON "task_facts"("teamId", "createdAt");

-- CreateIndex
CREATE INDEX "task_facts_repoId_id_idx" ON "task_facts"("repoId", "id");

-- CreateIndex
CREATE INDEX "task_facts_userId_id_idx" ON "task_facts"("userId", "id");

-- CreateIndex
CREATE INDEX "task_facts_batchId_id_idx" ON "task_facts"("batchId", "id");

-- CreateIndex
CREATE INDEX "task_facts_words_idx" ON "task_facts" USING GIN ("words");

CREATE FUNCTION refuse_audit_change() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  RAISE EXCEPTION 'The audit log is append-only: % is refused.', TG_OP;
END $$;

CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON "audit_entries"
  FOR EACH STATEMENT EXECUTE FUNCTION refuse_audit_change();

-- Also for a session that calls itself a replica.
ALTER TABLE "audit_entries" ENABLE ALWAYS TRIGGER append_only;

CREATE FUNCTION forget_task_words() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  UPDATE "task_facts" SET "words" = NULL WHERE "id" = OLD."id";
  RETURN NULL;
END $$;

CREATE TRIGGER forget_words AFTER DELETE ON "tasks" FOR EACH ROW EXECUTE FUNCTION forget_task_words();
