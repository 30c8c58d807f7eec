import Anser from "anser";
import { memo, useState } from "react";
import { visible } from "../code/visible";
import { count } from "../ui/format";
import "./Terminal.css";

/** A line longer than this is cut, so that one line cannot stall the page. */
const MAX_LINE_LENGTH = 4000;

const CONTROLS = /[^\P{Cc}\t\n]/gu;

/** Output as the lines that a terminal would be left showing. */
export function linesOf(output: string): string[] {
  if (!output) return [];
  return output
    .replace(/\r?\n$/, "")
    .split("\n")
    .map((line) => {
      const drawn = line.split("\r").findLast(Boolean) ?? "";
      return drawn.length > MAX_LINE_LENGTH ? `${drawn.slice(0, MAX_LINE_LENGTH)}…` : drawn;
    });
}

/** Colours are kept. Links, cursor moves and every other control are not. */
export const TerminalLines = memo(function TerminalLines({ lines }: { lines: string[] }) {
  const runs = Anser.ansiToJson(lines.join("\n"), {
    use_classes: true,
    hyperlinks: true,
    remove_empty: true,
  });
  return (
    <pre className="terminal mono">
      {runs.map(({ content, fg, decorations }, index) => (
        <span
          key={index}
          data-colour={fg || undefined}
          data-style={decorations.join(" ") || undefined}
        >
          {visible(content.replace(CONTROLS, ""))}
        </span>
      ))}
      {"\n"}
    </pre>
  );
});

const TAIL_LINES = 14;
const MOST_LINES = 500;

/** The end of a command's output, where its result is. */
export function Tail({ output }: { output: string }) {
  const [shown, show] = useState(TAIL_LINES);
  const lines = linesOf(output);
  const hidden = lines.length - shown;
  const earlier = hidden > 0 && count(hidden, "earlier line");
  return (
    <div className="terminal-tail">
      {earlier && shown === TAIL_LINES && (
        <button type="button" className="link small" onClick={() => show(MOST_LINES)}>
          {earlier}
        </button>
      )}
      {earlier && shown === MOST_LINES && <p className="muted small">{earlier} not shown here</p>}
      <TerminalLines lines={lines.slice(-shown)} />
    </div>
  );
}
