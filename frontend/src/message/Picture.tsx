import { useEffect, useRef, useState } from "react";
import type { Image } from "../api/schema";
import { decodeImage } from "./images";
import "./Picture.css";

/** Drawn on a canvas, because the content security policy allows no `data:` or `blob:` image. */
export function Picture({ image, name }: { image: Image; name: string }) {
  const canvas = useRef<HTMLCanvasElement>(null);
  const [isBroken, setBroken] = useState(false);
  const [isLarge, setLarge] = useState(false);

  useEffect(() => {
    const target = canvas.current;
    decodeImage(image).then(
      (bitmap) => {
        if (!target) return;
        Object.assign(target, { width: bitmap.width, height: bitmap.height });
        target.getContext("bitmaprenderer")!.transferFromImageBitmap(bitmap);
      },
      () => setBroken(true),
    );
  }, [image]);

  if (isBroken) return <span className="muted small">{name} cannot be shown.</span>;
  return (
    <button
      type="button"
      className="picture"
      aria-label={`Enlarge ${name}`}
      aria-pressed={isLarge}
      onClick={() => setLarge(!isLarge)}
    >
      <canvas ref={canvas} />
    </button>
  );
}
