import { SquareTerminal } from "lucide-react";
import { useMemo } from "react";
import { visible } from "../code/visible";
import { type Call, callsOf, type Entry, type Log } from "../sessions/log";
import type { SessionProps } from "../sessions/SessionPage";
import { linesOf, TerminalLines } from "../terminal/Terminal";
import { EmptyState } from "../ui/EmptyState";
import { Following } from "../ui/Following";
import { inBlocks, VirtualList } from "../ui/VirtualList";
import { CallState } from "./CallRow";
import { isCommand } from "./tools";
import "./ConsoleTab.css";

const BLOCK_LINES = 20;

type Piece = { key: string } & (
  { entry: Entry & { body: Call } } | { lines: string[]; first: boolean; last: boolean }
);

/** Only the command that is running has new output, so the others are cut up once. */
const pieces = new WeakMap<Entry, Piece[]>();

function piecesOf(entry: Entry & { body: Call }): Piece[] {
  if (!pieces.has(entry)) {
    const blocks = inBlocks(linesOf(entry.body.output), BLOCK_LINES);
    const output = blocks.map((lines, index) => ({
      key: `${entry.seq}/${index}`,
      lines,
      first: index === 0,
      last: index === blocks.length - 1,
    }));
    pieces.set(entry, [{ key: `${entry.seq}`, entry }, ...output]);
  }
  return pieces.get(entry)!;
}

const heightOf = (piece: Piece) =>
  "lines" in piece ? piece.lines.length * 20 + (+piece.first + +piece.last) * 8 : 36;
const keyOf = (piece: Piece) => piece.key;

const commandsOf = (log: Log) => callsOf(log).filter(({ body }) => isCommand(body));

export function ConsoleTab({ log }: SessionProps) {
  const items = useMemo(() => commandsOf(log).flatMap(piecesOf), [log]);
  if (items.length === 0) {
    return (
      <EmptyState icon={SquareTerminal} title="No commands yet">
        What the agent runs in its sandbox appears here, with the output.
      </EmptyState>
    );
  }
  return (
    <Following>
      <VirtualList className="console card" items={items} heightOf={heightOf} keyOf={keyOf}>
        {(piece) =>
          "lines" in piece ? (
            <div className="console-output" data-first={piece.first} data-last={piece.last}>
              <TerminalLines lines={piece.lines} />
            </div>
          ) : (
            <div className="console-command">
              <span className="mono grow">
                {piece.entry.body.tool === "shell" ? "$" : piece.entry.body.tool}{" "}
                {visible(piece.entry.body.subject)}
              </span>
              <CallState entry={piece.entry} log={log} />
            </div>
          )
        }
      </VirtualList>
    </Following>
  );
}
