import { Check, X } from "lucide-react";
import type { ComponentProps } from "react";
import type { Example, Examples as RuleExamples } from "../api/schema";
import { Code } from "../code/Code";
import "./Examples.css";

const SIDES = [
  { side: "bad", name: "Avoid", icon: <X /> },
  { side: "good", name: "Prefer", icon: <Check /> },
] as const;

interface Props {
  examples?: RuleExamples;
  /** Shows only the start of the first example of each side. */
  brief?: boolean;
}

const BRIEF_LINES = 3;

export function Examples({ examples = {}, brief = false }: Props) {
  const shown = SIDES.flatMap(({ side, name, icon }) =>
    (examples[side] ?? []).slice(0, brief ? 1 : undefined).map((example, index) => (
      <ExampleCode
        key={`${side}-${index}`}
        example={example}
        tone={side}
        foldAfter={brief ? BRIEF_LINES : undefined}
        caption={
          <>
            {icon}
            {name}
          </>
        }
      />
    )),
  );
  return shown.length > 0 && <div className="examples">{shown}</div>;
}

type CodeProps = { example: Example } & Omit<ComponentProps<typeof Code>, "code" | "path">;

/** An example is code, or a message, or only the paths that a change touches. */
export function ExampleCode({ example, ...look }: CodeProps) {
  const { path = "", code, message, changed_with = [] } = example;
  if (message) return <Code code={message} {...look} />;
  if (code && changed_with.length === 0) return <Code code={code} path={path} {...look} />;
  return <Code code={[path, ...changed_with].join("\n")} {...look} />;
}
