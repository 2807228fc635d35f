-- AlterTable
ALTER TABLE "server_policy" ADD COLUMN     "allowTerminal" BOOLEAN NOT NULL DEFAULT true;
