-- CreateIndex
CREATE INDEX "audit_entries_action_teamId_idx" ON "audit_entries"("action", "teamId");

-- CreateIndex
CREATE INDEX "spend_at_idx" ON "spend"("at");

-- CreateIndex
CREATE INDEX "task_facts_kind_teamId_userId_model_idx" ON "task_facts"("kind", "teamId", "userId", "model");

-- CreateIndex
CREATE INDEX "tasks_teamId_updatedAt_createdAt_idx" ON "tasks"("teamId", "updatedAt", "createdAt");
