-- AlterTable
ALTER TABLE "schedules" ADD COLUMN     "writtenBy" JSONB NOT NULL DEFAULT '[]';

UPDATE "schedules" SET "writtenBy" = jsonb_build_array("author");
