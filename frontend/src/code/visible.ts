/** Characters that reorder the text around them, and so can make code read as other code. */
const BIDI_CONTROLS = /[\u202a-\u202e\u2066-\u2069]/g;

export function visible(text: string): string {
  return text.replace(BIDI_CONTROLS, (control) => {
    return `<U+${control.charCodeAt(0).toString(16).toUpperCase()}>`;
  });
}

export function placeOf(path: string, line?: number | null): string {
  return visible(line ? `${path}:${line}` : path);
}
