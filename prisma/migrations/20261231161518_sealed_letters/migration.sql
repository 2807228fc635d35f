-- AlterTable
ALTER TABLE "announcements" ADD COLUMN     "sealedText" TEXT,
ADD COLUMN     "taskSeq" INTEGER;

-- AlterTable
ALTER TABLE "trial_merges" ADD COLUMN     "unseenSince" TIMESTAMPTZ(3);
