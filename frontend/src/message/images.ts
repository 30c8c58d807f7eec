import type { Image } from "../api/schema";

export const IMAGE_TYPES = ["image/png", "image/jpeg", "image/gif", "image/webp"];

/** Models scale larger images down to about this, so more pixels would only cost time. */
const LONGEST_SIDE = 2000;
const KEPT_AS_IS_BYTES = 500_000;

export async function readImage(file: File): Promise<Image> {
  const bitmap =
    IMAGE_TYPES.includes(file.type) && (await createImageBitmap(file).catch(() => false as const));
  if (!bitmap) throw new Error(`${file.name} is not a PNG, JPEG, GIF or WebP image.`);
  const scale = Math.min(1, LONGEST_SIDE / Math.max(bitmap.width, bitmap.height));
  const blob = scale === 1 && file.size <= KEPT_AS_IS_BYTES ? file : await shrink(bitmap, scale);
  const reader = new FileReader();
  await new Promise((resolve) => Object.assign(reader, { onload: resolve }).readAsDataURL(blob));
  return { media_type: blob.type, base64: String(reader.result).split(",")[1]! };
}

function shrink(bitmap: ImageBitmap, scale: number): Promise<Blob> {
  const canvas = new OffscreenCanvas(
    Math.ceil(bitmap.width * scale),
    Math.ceil(bitmap.height * scale),
  );
  canvas.getContext("2d")!.drawImage(bitmap, 0, 0, canvas.width, canvas.height);
  return canvas.convertToBlob({ type: "image/webp", quality: 0.9 });
}

export async function decodeImage({ media_type, base64 }: Image): Promise<ImageBitmap> {
  const bytes = Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
  return createImageBitmap(new Blob([bytes], { type: media_type }));
}
