import type { Highlighter } from "./prism";

/** A run of text within one line. */
export interface Piece {
  text: string;
  /** Its colour, such as `keyword`. */
  kind?: string;
  /** Whether this is the part of the line that a diff changed. */
  changed?: boolean;
}

/** Prism's grammars backtrack, so generated and minified text is shown plain. */
const MAX_CHARACTERS = 200_000;
const MAX_LINE_LENGTH = 1000;

/** Extensions that are not also the name of a grammar. */
const GRAMMARS = new Map([
  ["rs", "rust"],
  ["pyi", "python"],
  ["mjs", "js"],
  ["cjs", "js"],
  ["mts", "ts"],
  ["java", "clike"],
  ["cs", "clike"],
  ["h", "c"],
]);

/** Prism's names for tokens, and the colour of each. The others are plain. */
const COLOURS = new Map([
  ["string", "string"],
  ["keyword", "keyword"],
  ["key", "keyword"],
  ["function", "function"],
  ["class-name", "function"],
  ["macro", "function"],
  ["number", "constant"],
  ["boolean", "constant"],
  ["comment", "comment"],
]);

export function highlight(lines: string[], path: string, highlighter?: Highlighter): Piece[][] {
  const extension = path.slice(path.lastIndexOf(".") + 1).toLowerCase();
  const grammar = highlighter?.Prism.languages[GRAMMARS.get(extension) ?? extension];
  // Prism would take a carriage return for a line break of its own.
  const texts = lines.map((line) => line.replace(/\r$/, "").replaceAll("\r", "␍"));
  const code = texts.join("\n");
  const isLarge =
    code.length > MAX_CHARACTERS || texts.some((text) => text.length > MAX_LINE_LENGTH);
  if (!highlighter || typeof grammar !== "object" || isLarge)
    return texts.map((text) => [{ text }]);
  return highlighter.normalizeTokens(highlighter.Prism.tokenize(code, grammar)).map((tokens) => {
    const pieces: Piece[] = [];
    for (const { content, types, empty } of tokens) {
      if (empty) continue;
      const kind = COLOURS.get(types.findLast((type) => COLOURS.has(type)) ?? "");
      const last = pieces.at(-1);
      // Fewer pieces are fewer elements to lay out.
      if (last && last.kind === kind) last.text += content;
      else pieces.push({ text: content, kind });
    }
    return pieces;
  });
}
