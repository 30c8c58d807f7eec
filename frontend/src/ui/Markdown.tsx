import MarkdownIt, { type Token } from "markdown-it";
import { createElement, Fragment, memo, type ReactNode } from "react";
import { Code } from "../code/Code";
import { visible } from "../code/visible";
import { OutsideLink } from "./OutsideLink";
import "./Markdown.css";

/** Past either of these, a text is shown as it is. No prose comes near them. */
const MAX_TOKENS = 20_000;
const MAX_DEPTH = 30;

// It takes linear time on any text, and leaves HTML as text.
const parser = new MarkdownIt({ linkify: true });
// Otherwise a file name such as `orders.py` would be taken for a host.
parser.linkify.set({ fuzzyLink: false, fuzzyEmail: false });

const outside = (address: unknown, children: ReactNode) => (
  <OutsideLink href={String(address)}>{children}</OutsideLink>
);

function container(token: Token, children: ReactNode): ReactNode {
  if (token.hidden) return children;
  if (token.tag === "a") return outside(token.attrGet("href"), children);
  // The page has its own headings, and a model's must not rank among them.
  if (token.type === "heading_open") return <p className="markdown-heading">{children}</p>;
  return createElement(token.tag, { start: token.attrGet("start") ?? undefined }, children);
}

function leaf(token: Token): ReactNode {
  switch (token.type) {
    case "fence":
    case "code_block":
      return <Code code={token.content} path={token.info.trim()} foldAfter={30} />;
    case "code_inline":
      return <code>{visible(token.content)}</code>;
    case "image":
      // Loading it would tell its host whatever a model chose to put in its address.
      return outside(token.attrGet("src"), `Image: ${token.content || "untitled"}`);
    case "softbreak":
      return "\n";
    case "hardbreak":
      return <br />;
    case "hr":
      return <hr />;
    default:
      return token.content;
  }
}

function render(text: string): ReactNode {
  const tokens = parser
    .parse(text, {})
    .flatMap((token) => (token.type === "inline" ? (token.children ?? []) : token));
  if (tokens.length > MAX_TOKENS) return undefined;
  const open: { token?: Token; nodes: ReactNode[] }[] = [{ nodes: [] }];
  const together = (nodes: ReactNode[]) => createElement(Fragment, null, ...nodes);
  for (const token of tokens) {
    if (token.nesting === 1) {
      if (open.push({ token, nodes: [] }) > MAX_DEPTH) return undefined;
    } else {
      const closed = token.nesting === -1 && open.pop();
      open
        .at(-1)!
        .nodes.push(closed ? container(closed.token!, together(closed.nodes)) : leaf(token));
    }
  }
  return together(open[0]!.nodes);
}

export const Markdown = memo(function Markdown({ text }: { text: string }) {
  const rendered = render(text);
  return rendered ? <div className="markdown">{rendered}</div> : <p className="as-typed">{text}</p>;
});
