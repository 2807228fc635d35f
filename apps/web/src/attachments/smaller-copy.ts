import { IMAGE_LIMITS } from "@nightjar/protocol";

/** Providers scale an image down to about this anyway. */
const COPY_SIDE_PIXELS = 2000;
const QUALITY = 0.9;

/** For an image that is too large for a model, as a phone's photo often is. Null for any other file. */
export async function smallerCopy(file: File): Promise<File | null> {
  const bitmap = file.type.startsWith("image/") && (await createImageBitmap(file).catch(() => null));
  if (!bitmap) return null;
  const side = Math.max(bitmap.width, bitmap.height);
  if (file.size <= IMAGE_LIMITS.bytes && side <= IMAGE_LIMITS.sidePixels) return null;
  const scaled = (pixels: number): number => Math.ceil(pixels * Math.min(1, COPY_SIDE_PIXELS / side));
  const canvas = new OffscreenCanvas(scaled(bitmap.width), scaled(bitmap.height));
  const context = canvas.getContext("2d");
  if (!context) return null;
  // JPEG would turn what is transparent black.
  context.fillStyle = "white";
  context.fillRect(0, 0, canvas.width, canvas.height);
  context.drawImage(bitmap, 0, 0, canvas.width, canvas.height);
  const copy = await canvas.convertToBlob({ type: "image/jpeg", quality: QUALITY });
  return new File([copy], `${file.name.replace(/\.\w+$/, "")}-smaller.jpg`);
}
