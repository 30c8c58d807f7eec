import { visible } from "../code/visible";

/** Plain text in which `backticks` mark code. Nothing else in it is interpreted. */
export function Prose({ text }: { text: string }) {
  return text
    .split(/`([^`\n]+)`/)
    .map((part, index) => (index % 2 ? <code key={index}>{visible(part)}</code> : part));
}
