import type { Element } from "hast";
import { memo, type ReactNode } from "react";
import ReactMarkdown, { type Components } from "react-markdown";
import remarkGfm from "remark-gfm";
import { Code } from "../code/Code";
import "./Markdown.css";

/** Markdown parsers take quadratic time on some texts, so a longer one is shown as it is. */
const MAX_CHARACTERS = 50_000;
/** Quotes or lists that are nested this deep would overflow the parser's stack. */
const TOO_DEEP = /^(?:[ \t]*(?:>|[-+*][ \t]|\d+[.)][ \t])){30}/m;

/** Only links that leave the workspace for the web, and without telling where they came from. */
function Outside({ href, children }: { href?: string; children?: ReactNode }) {
  if (!href || !/^https?:\/\//i.test(href)) return children;
  return (
    <a href={href} title={href} target="_blank" rel="noopener noreferrer">
      {children}
    </a>
  );
}

/** The page has its own headings, and a model's must not rank among them. */
function Heading({ children }: { children?: ReactNode }) {
  return <p className="markdown-heading">{children}</p>;
}

function Fenced({ node }: { node?: Element }) {
  const code = node?.children[0] as Element;
  const text = code.children.map((child) => ("value" in child ? child.value : "")).join("");
  const language = String(code.properties.className ?? "").replace("language-", "");
  return <Code code={text} path={language} foldAfter={30} />;
}

const COMPONENTS: Components = {
  a: Outside,
  // Loading an image would tell its host what a model chose to put in its address.
  img: ({ src, alt }) => <Outside href={src}>{`Image: ${alt || "untitled"}`}</Outside>,
  input: ({ checked }) => (checked ? "☑" : "☐"),
  pre: Fenced,
  ...Object.fromEntries([1, 2, 3, 4, 5, 6].map((level) => [`h${level}`, Heading])),
};

/** HTML in it is shown as text. */
export const Markdown = memo(function Markdown({ text }: { text: string }) {
  if (text.length > MAX_CHARACTERS || TOO_DEEP.test(text))
    return <p className="as-typed">{text}</p>;
  return (
    <div className="markdown">
      <ReactMarkdown remarkPlugins={[remarkGfm]} components={COMPONENTS}>
        {text}
      </ReactMarkdown>
    </div>
  );
});
