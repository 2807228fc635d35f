-- CreateTable
CREATE TABLE "uploads" (
    "id" TEXT NOT NULL,
    "uploader" TEXT NOT NULL,
    "name" TEXT NOT NULL,
    "sizeBytes" INTEGER NOT NULL,
    "imageType" TEXT,
    "blobId" TEXT NOT NULL,
    "bytes" BYTEA NOT NULL,
    "expiresAt" TIMESTAMPTZ(3) NOT NULL,

    CONSTRAINT "uploads_pkey" PRIMARY KEY ("id")
);

-- CreateIndex
CREATE INDEX "uploads_uploader_idx" ON "uploads"("uploader");
