import { parsePatch, type StructuredPatchHunk } from "diff";
import { memo, useMemo } from "react";
import type { FileDiff } from "../api/schema";
import { Disclosure } from "../ui/Disclosure";
import { Pieces } from "./Code";
import { type Row, rowsOf } from "./rows";
import "./Diff.css";

/** Rows are laid out in blocks of this many, and only the blocks near the viewport. */
const BLOCK_ROWS = 100;

interface Props {
  files: FileDiff[];
  /** Files start open while their lines together fit within this many. */
  openLines: number;
}

export const Diff = memo(function Diff({ files, openLines }: Props) {
  let total = 0;
  const entries = [];
  for (const { path, patch } of files) {
    const [parsed] = parsePatch(patch);
    const hunks = parsed?.hunks ?? [];
    const lines = hunks.flatMap((hunk) => hunk.lines);
    const fits = total + lines.length <= openLines;
    if (fits) total += lines.length;
    const summary = (
      <>
        <span className="diff-path mono grow">{path}</span>
        {parsed?.oldFileName === "/dev/null" && <span className="muted small">new</span>}
        {parsed?.newFileName === "/dev/null" && <span className="muted small">deleted</span>}
        <Tally lines={lines} sign="+" />
        <Tally lines={lines} sign="-" />
      </>
    );
    entries.push(
      <Disclosure key={path} className="diff-file" summary={summary} defaultOpen={fits}>
        {hunks.map((hunk, index) => (
          <Hunk key={index} hunk={hunk} path={path} />
        ))}
      </Disclosure>,
    );
  }
  return <div className="card divided">{entries}</div>;
});

function Tally({ lines, sign }: { lines: string[]; sign: "+" | "-" }) {
  const amount = lines.filter((line) => line[0] === sign).length;
  if (amount === 0) return null;
  return (
    <span className="diff-tally mono toned" data-tone={sign === "+" ? "good" : "bad"}>
      {sign === "+" ? "+" : "−"}
      {amount}
    </span>
  );
}

function Hunk({ hunk, path }: { hunk: StructuredPatchHunk; path: string }) {
  const rows = useMemo(() => rowsOf(hunk, path), [hunk, path]);
  const blocks = Array.from({ length: Math.ceil(rows.length / BLOCK_ROWS) }, (_, index) =>
    rows.slice(index * BLOCK_ROWS, (index + 1) * BLOCK_ROWS),
  );
  return (
    <div className="diff-hunk mono">
      {blocks.map((block, index) => (
        <div key={index} className={blocks.length > 1 ? "diff-block" : undefined}>
          {block.map((row, line) => (
            <Line key={line} {...row} />
          ))}
        </div>
      ))}
    </div>
  );
}

const TAGS = { added: "ins", removed: "del", same: "span", note: "em" } as const;

function Line({ change, before, after, pieces }: Row) {
  const Tag = TAGS[change];
  return (
    <div className="diff-line" data-change={change}>
      <span aria-hidden>{before}</span>
      <span aria-hidden>{after}</span>
      <Tag>
        <Pieces pieces={pieces} />
      </Tag>
    </div>
  );
}
