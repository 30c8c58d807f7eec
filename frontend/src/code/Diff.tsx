import { parsePatch, type StructuredPatch } from "diff";
import { memo, useMemo, useState } from "react";
import type { FileDiff } from "../api/schema";
import { Disclosure } from "../ui/Disclosure";
import { inBlocks, VirtualList } from "../ui/VirtualList";
import { Pieces } from "./Code";
import { useHighlighter } from "./prism";
import { type Row, rowsOf } from "./rows";
import { visible } from "./visible";
import "./Diff.css";

const BLOCK_ROWS = 10;
const ROW_PX = 20;
const HEADER_PX = 39;

interface Parsed {
  path: string;
  patch?: StructuredPatch;
  lines: number;
  added: number;
  removed: number;
}

/** A live diff changes a file at a time, and the others are not read again. */
const parsed = new WeakMap<FileDiff, Parsed>();

function parse(file: FileDiff): Parsed {
  if (!parsed.has(file)) {
    const [patch] = parsePatch(file.patch);
    const lines = patch?.hunks.flatMap((hunk) => hunk.lines) ?? [];
    const signed = (sign: string) => lines.filter((line) => line[0] === sign).length;
    const [added, removed] = [signed("+"), signed("-")];
    parsed.set(file, { path: file.path, patch, lines: lines.length, added, removed });
  }
  return parsed.get(file)!;
}

interface Shown {
  file: Parsed;
  open: boolean;
}

const heightOfFile = ({ file, open }: Shown) => HEADER_PX + (open ? file.lines * ROW_PX : 0);
const keyOfFile = ({ file }: Shown) => file.path;
const heightOfBlock = (rows: Row[]) => rows.length * ROW_PX;

interface Place {
  path: string;
  line: number;
}

interface Props {
  files: FileDiff[];
  /** Files start open while their lines together fit within this many. */
  openLines?: number;
  /** Lines of the new version to point out. */
  flagged?: Place[];
}

export const Diff = memo(function Diff({ files, openLines = Infinity, flagged }: Props) {
  // Kept here, because a file that is scrolled far away leaves the page.
  const [chosen, choose] = useState(new Map<string, boolean>());
  const items = useMemo(() => {
    const shown: Shown[] = [];
    let total = 0;
    for (const file of files.map(parse)) {
      const fits = total + file.lines <= openLines;
      if (fits) total += file.lines;
      shown.push({ file, open: chosen.get(file.path) ?? fits });
    }
    return shown;
  }, [files, openLines, chosen]);
  return (
    <VirtualList
      className="diff card divided"
      items={items}
      heightOf={heightOfFile}
      keyOf={keyOfFile}
    >
      {({ file, open }) => (
        <Disclosure
          className="diff-file"
          summary={<Header file={file} />}
          open={open}
          onToggle={() => choose(new Map(chosen).set(file.path, !open))}
        >
          <Lines file={file} flagged={flagged} />
        </Disclosure>
      )}
    </VirtualList>
  );
});

function Header({ file }: { file: Parsed }) {
  return (
    <>
      <span className="diff-path mono grow">{visible(file.path)}</span>
      {file.patch?.oldFileName === "/dev/null" && <span className="muted small">new</span>}
      {file.patch?.newFileName === "/dev/null" && <span className="muted small">deleted</span>}
      <Tally {...file} />
    </>
  );
}

function Tally({ added, removed }: { added: number; removed: number }) {
  return (
    <span className="diff-tally mono row">
      {added > 0 && <span className="toned" data-tone="good">{`+${added}`}</span>}
      {removed > 0 && <span className="toned" data-tone="bad">{`−${removed}`}</span>}
    </span>
  );
}

/** The lines that all of these files add and remove. */
export function DiffTally({ files }: { files: FileDiff[] }) {
  const sum = (side: "added" | "removed") =>
    files.reduce((total, file) => total + parse(file)[side], 0);
  return <Tally added={sum("added")} removed={sum("removed")} />;
}

const GAP: Row = { change: "gap", pieces: [{ text: "⋯" }] };

const Lines = memo(function Lines({
  file: { patch, path },
  flagged,
}: {
  file: Parsed;
  flagged?: Place[];
}) {
  const highlighter = useHighlighter();
  const blocks = useMemo(() => {
    const rows = (patch?.hunks ?? []).flatMap((hunk) => [GAP, ...rowsOf(hunk, path, highlighter)]);
    const lines = new Set(flagged?.filter((place) => place.path === path).map(({ line }) => line));
    for (const row of rows) if (lines.has(row.after ?? 0)) row.flagged = true;
    return inBlocks(rows.slice(1), BLOCK_ROWS);
  }, [patch, path, highlighter, flagged]);
  if (blocks.length === 0) return <p className="padded muted small">No lines to show.</p>;
  return (
    <VirtualList className="mono" items={blocks} heightOf={heightOfBlock}>
      {(rows) => <Block rows={rows} />}
    </VirtualList>
  );
});

const TAGS = { added: "ins", removed: "del", same: "span", gap: "span", note: "em" } as const;

const Block = memo(function Block({ rows }: { rows: Row[] }) {
  return rows.map(({ change, before, after, pieces, flagged }, index) => {
    const Tag = TAGS[change];
    return (
      <div key={index} className="diff-line" data-change={change} data-flagged={flagged}>
        <span aria-hidden>{before}</span>
        <span aria-hidden>{after}</span>
        <Tag>
          <Pieces pieces={pieces} />
        </Tag>
      </div>
    );
  });
});
