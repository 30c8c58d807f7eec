import { diffWordsWithSpace, type StructuredPatchHunk } from "diff";
import { highlight, type Piece } from "./highlight";
import type { Highlighter } from "./prism";

export interface Row {
  change: "added" | "removed" | "same" | "note" | "gap";
  before?: number;
  after?: number;
  pieces: Piece[];
  flagged?: boolean;
}

/** Two lines that differ in more words than this are different lines, not an edit of one. */
const MAX_WORD_EDITS = 40;
/** When less of a line than this stays, marks on the rest are noise. */
const MIN_KEPT_SHARE = 0.4;

export function rowsOf(hunk: StructuredPatchHunk, path: string, highlighter?: Highlighter): Row[] {
  const side = (sign: string) => {
    const lines = hunk.lines.filter((line) => line[0] === " " || line[0] === sign);
    return highlight(
      lines.map((line) => line.slice(1)),
      path,
      highlighter,
    );
  };
  const [oldLines, newLines] = [side("-"), side("+")];
  let [oldIndex, newIndex] = [0, 0];
  const rows = hunk.lines.map((line): Row => {
    if (line[0] === "\\") return { change: "note", pieces: [{ text: line.slice(2) }] };
    const row: Row = { change: "same", pieces: [] };
    if (line[0] !== "+") {
      row.before = hunk.oldStart + oldIndex;
      row.pieces = oldLines[oldIndex++] ?? [];
    } else row.change = "added";
    if (line[0] !== "-") {
      row.after = hunk.newStart + newIndex;
      row.pieces = newLines[newIndex++] ?? [];
    } else row.change = "removed";
    return row;
  });
  for (const [removed, added] of replacements(rows)) markWords(removed, added);
  return rows;
}

/** Pairs the lines of each run of removals with the equally long run of additions after it. */
function replacements(rows: Row[]): [Row, Row][] {
  const runs: Row[][] = [[]];
  for (const row of rows) {
    if (row.change === "same") runs.push([]);
    else runs.at(-1)!.push(row);
  }
  return runs.flatMap((run) => {
    const removed = run.filter((row) => row.change === "removed");
    const added = run.filter((row) => row.change === "added");
    if (removed.length !== added.length) return [];
    return removed.map((row, index): [Row, Row] => [row, added[index]!]);
  });
}

function markWords(removed: Row, added: Row): void {
  const text = (row: Row) => row.pieces.map((piece) => piece.text).join("");
  const words = diffWordsWithSpace(text(removed), text(added), { maxEditLength: MAX_WORD_EDITS });
  if (!words) return;
  const length = (parts: typeof words) => parts.map((word) => word.value.trim()).join("").length;
  const kept = length(words.filter((word) => !word.added && !word.removed));
  if (kept < MIN_KEPT_SHARE * length(words.filter((word) => !word.removed))) return;
  const sideOf = (side: "added" | "removed") =>
    words
      .filter((word) => word[side] || !(word.added || word.removed))
      .map((word) => ({ text: word.value, changed: word[side] }));
  removed.pieces = overlay(removed.pieces, sideOf("removed"));
  added.pieces = overlay(added.pieces, sideOf("added"));
}

/** Merges two ways of cutting the same text into one that has the cuts of both. */
function overlay(tokens: Piece[], words: Piece[]): Piece[] {
  const merged: Piece[] = [];
  let [wordIndex, used] = [0, 0];
  for (const token of tokens) {
    let rest = token.text;
    while (rest) {
      const word = words[wordIndex]!;
      const text = rest.slice(0, word.text.length - used);
      merged.push({ ...token, text, changed: word.changed });
      rest = rest.slice(text.length);
      used += text.length;
      if (used === word.text.length) [wordIndex, used] = [wordIndex + 1, 0];
    }
  }
  return merged;
}
