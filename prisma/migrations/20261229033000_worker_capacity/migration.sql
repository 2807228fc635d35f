-- AlterTable
ALTER TABLE "workers" ADD COLUMN     "cpus" DOUBLE PRECISION,
ADD COLUMN     "memoryMb" INTEGER;
