import type { Image } from "../api/schema";
import { Picture } from "./Picture";
import "./Shot.css";

/** What a browser in the sandbox showed. */
export function Shot({ image, caption }: { image: Image; caption?: string }) {
  return (
    <figure className="shot stack tight">
      <Picture image={image} name="the screenshot" />
      {caption && <figcaption className="muted small">{caption}</figcaption>}
    </figure>
  );
}
