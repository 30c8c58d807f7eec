import { type ReactNode, useMemo, useState } from "react";
import type { Tone } from "../ui/Badge";
import { count } from "../ui/format";
import { highlight, type Piece } from "./highlight";
import { useHighlighter } from "./prism";
import { visible } from "./visible";
import "./Code.css";

export function Pieces({ pieces }: { pieces: Piece[] }) {
  return pieces.map(({ text, kind, changed }, index) =>
    kind || changed ? (
      <span key={index} data-token={kind} data-changed={changed || undefined}>
        {visible(text)}
      </span>
    ) : (
      visible(text)
    ),
  );
}

interface Props {
  code: string;
  /** Its extension picks the language. */
  path?: string;
  caption?: ReactNode;
  tone?: Tone;
  /** Lines past this many are shown on request. */
  foldAfter?: number;
}

export function Code({ code, path = "", caption, tone = "neutral", foldAfter = 12 }: Props) {
  const [unfolded, setUnfolded] = useState(false);
  const highlighter = useHighlighter();
  const lines = useMemo(
    () => highlight(code.trimEnd().split("\n"), path, highlighter),
    [code, path, highlighter],
  );
  // The button takes a line itself.
  const folds = lines.length > foldAfter + 1;
  return (
    <figure className="code" data-tone={tone}>
      {caption && <figcaption className="row toned">{caption}</figcaption>}
      <pre className="mono">
        {lines.slice(0, folds && !unfolded ? foldAfter : undefined).map((pieces, index) => (
          <span key={index}>
            <Pieces pieces={pieces} />
            {"\n"}
          </span>
        ))}
        {folds && (
          <button
            type="button"
            className="link"
            aria-expanded={unfolded}
            onClick={() => setUnfolded(!unfolded)}
          >
            {unfolded ? "Show less" : count(lines.length - foldAfter, "more line")}
          </button>
        )}
      </pre>
    </figure>
  );
}
