import { originalPositionFor, TraceMap } from "@jridgewell/trace-mapping";
import type { PickedElement } from "../api/schema";

export interface Picked {
  tag: string;
  /** Absent unless it has words of its own. */
  text?: string;
  element: PickedElement;
}

/** By CSS property, or under `text`, what the person has set. */
export type Edits = Record<string, string>;

const MAX_TEXT_LENGTH = 1000;

export const fieldsOf = (value: unknown): Record<string, unknown> =>
  typeof value === "object" && value !== null ? { ...value } : {};

/** Without control characters or half of a pair, either of which would grow or fail as JSON. */
const words = (value: unknown, limit: number) =>
  typeof value === "string" ? value.slice(0, limit).replace(/[\p{Cc}\p{Cs}]+/gu, " ") : "";

/** Whatever the page has sent, as something of the right shape and of bounded size. */
export function pickedFrom(sent: Record<string, unknown>): Picked {
  const styles = Object.entries(fieldsOf(sent.styles)).slice(0, 30);
  const components = Array.isArray(sent.components) ? sent.components.slice(0, 6) : [];
  const isEditable = typeof sent.text === "string" && sent.text.length <= MAX_TEXT_LENGTH;
  return {
    tag: words(sent.tag, 40),
    text: isEditable ? words(sent.text, MAX_TEXT_LENGTH) : undefined,
    element: {
      page: words(sent.page, 200),
      selector: words(sent.selector, 400),
      html: words(sent.html, 2000),
      styles: Object.fromEntries(styles.map(([name, it]) => [words(name, 30), words(it, 80)])),
      source: words(sent.source ?? locate(fieldsOf(sent.frame)), 300) || undefined,
      components: components.map((name) => words(name, 60)),
    },
  };
}

/** The source of a frame of a stack: its file and line, or without a source map only its file. */
function locate({ url, map, line, column }: Record<string, unknown>): string | undefined {
  const pathOf = (address: unknown) => URL.parse(String(address))?.pathname.slice(1);
  try {
    const place = { line: Number(line), column: Number(column) - 1 };
    const found = originalPositionFor(new TraceMap(String(map), String(url)), place);
    return found.source ? `${pathOf(found.source)}:${found.line}` : pathOf(url);
  } catch {
    return pathOf(url);
  }
}

/** The edits as a request, a line each. These are the person's words, so none come from the page. */
export function describe(edits: Edits): string[] {
  return Object.entries(edits).map(([name, value]) =>
    name === "text"
      ? `Change the text of this element to ${JSON.stringify(value)}.`
      : `Set the ${name} of this element to ${value}.`,
  );
}
