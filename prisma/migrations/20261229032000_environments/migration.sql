-- AlterTable
ALTER TABLE "repos" ADD COLUMN     "cpus" DOUBLE PRECISION,
ADD COLUMN     "devcontainer" BOOLEAN NOT NULL DEFAULT true,
ADD COLUMN     "image" TEXT,
ADD COLUMN     "memoryMb" INTEGER,
ADD COLUMN     "sealedImageLogin" TEXT,
ADD COLUMN     "services" JSONB NOT NULL DEFAULT '[]',
ADD COLUMN     "setupInputs" TEXT[] DEFAULT ARRAY[]::TEXT[],
ADD COLUMN     "sudo" BOOLEAN NOT NULL DEFAULT false,
ADD COLUMN     "variables" JSONB NOT NULL DEFAULT '{}';

-- AlterTable
ALTER TABLE "tasks" ADD COLUMN     "kind" TEXT NOT NULL DEFAULT 'task';
