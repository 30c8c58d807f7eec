import { ArrowUpLeft, RotateCcw, X } from "lucide-react";
import { useState } from "react";
import { Button } from "../ui/Button";
import type { Picked } from "./picked";
import type { DesignMode } from "./useDesignMode";
import "./Inspector.css";

const SIDES = ["top", "right", "bottom", "left"];
const COLOURS = { color: "Text colour", "background-color": "Background" };
const SIZES = { "font-size": "Size", gap: "Gap", "border-radius": "Radius" };

/** Any CSS colour as a colour input takes it. There is none for what is transparent. */
function hexOf(colour: string): string | undefined {
  const canvas = new OffscreenCanvas(1, 1).getContext("2d")!;
  canvas.fillStyle = colour;
  canvas.fillRect(0, 0, 1, 1);
  const [red, green, blue, alpha] = canvas.getImageData(0, 0, 1, 1).data;
  const digits = [red!, green!, blue!].map((part) => part.toString(16).padStart(2, "0"));
  return alpha ? `#${digits.join("")}` : undefined;
}

interface PixelsProps {
  label: string;
  usual: number;
  edited: string | undefined;
  onChange: (edited: string | undefined) => void;
}

function Pixels({ label, usual, edited, onChange }: PixelsProps) {
  // It may be empty on the way to another number.
  const [isEmpty, setEmpty] = useState(false);
  return (
    <input
      type="number"
      aria-label={label}
      title={label}
      data-edited={edited && true}
      value={isEmpty ? "" : Number.parseFloat(edited ?? String(usual))}
      onChange={({ target: { value } }) => {
        setEmpty(value === "");
        onChange(value === "" || Number(value) === usual ? undefined : `${value}px`);
      }}
      onBlur={() => setEmpty(false)}
    />
  );
}

/** The element that is picked, with controls whose effect shows on the page at once. */
export function Inspector({ design, picked }: { design: DesignMode; picked: Picked }) {
  const { edits } = design;
  const { styles, components = [], source, selector } = picked.element;

  function set(name: string, value: string | undefined) {
    const { [name]: _replaced, ...others } = edits;
    design.edit(value === undefined ? others : { ...edits, [name]: value });
  }

  const pixels = (name: string, label: string) => (
    <Pixels
      label={label}
      usual={Math.round(Number.parseFloat(styles[name] ?? "") || 0)}
      edited={edits[name]}
      onChange={(value) => set(name, value)}
    />
  );

  return (
    <section className="inspector card small" aria-label="Picked element">
      <header className="row">
        <code>{picked.tag}</code>
        <span className="grow one-line muted" title={selector}>
          {[components[0], source].filter(Boolean).join(" · ") || selector}
        </span>
        {Object.keys(edits).length > 0 && (
          <Button
            variant="quiet"
            icon={RotateCcw}
            aria-label="Reset"
            title="Reset"
            onClick={() => design.edit({})}
          />
        )}
        <Button
          variant="quiet"
          icon={ArrowUpLeft}
          aria-label="Pick its parent"
          title="Pick its parent"
          onClick={design.pickParent}
        />
        <Button variant="quiet" icon={X} aria-label="Let go of it" onClick={design.drop} />
      </header>
      {picked.text !== undefined && (
        <label className="property">
          <span>Text</span>
          <input
            className="whole"
            data-edited={"text" in edits || undefined}
            value={edits.text ?? picked.text}
            onChange={({ target: { value } }) =>
              set("text", value === picked.text ? undefined : value)
            }
          />
        </label>
      )}
      <div className="property">
        <span>Colour</span>
        {Object.entries(COLOURS).map(([name, label]) => {
          const hex = edits[name] ?? hexOf(styles[name] ?? "transparent");
          return (
            <label
              key={name}
              className="swatch row"
              title={label}
              data-edited={name in edits || undefined}
              data-none={!hex || undefined}
            >
              <input
                type="color"
                aria-label={label}
                value={hex ?? "#ffffff"}
                onChange={({ target }) => set(name, target.value)}
              />
              <span className="mono">{hex ?? "No fill"}</span>
            </label>
          );
        })}
      </div>
      {["Padding", "Margin"].map((label) => (
        <div key={label} className="property">
          <span>{label}</span>
          {SIDES.map((side) => (
            <span key={side} className="side" data-side={side}>
              {pixels(`${label.toLowerCase()}-${side}`, `${label} ${side}`)}
            </span>
          ))}
        </div>
      ))}
      <div className="sizes">
        {Object.entries(SIZES).map(([name, label]) => (
          <label key={name} className="row">
            <span>{label}</span>
            {pixels(name, label)}
          </label>
        ))}
      </div>
    </section>
  );
}
