import { Check, X } from "lucide-react";
import type { ComponentProps } from "react";
import type { Example, Examples as RuleExamples } from "../api/schema";
import { Code } from "../code/Code";
import "./Examples.css";

const SIDES = [
  { side: "bad", name: "Avoid", icon: <X /> },
  { side: "good", name: "Prefer", icon: <Check /> },
] as const;

export function Examples({ examples = {} }: { examples?: RuleExamples }) {
  const sides = SIDES.filter(({ side }) => examples[side]?.length);
  if (sides.length === 0) return null;
  return (
    <div className="columns">
      {sides.map(({ side, name, icon }) => (
        <div key={side} className="examples">
          {examples[side]?.map((example, index) => (
            <ExampleCode
              key={index}
              example={example}
              tone={side}
              caption={
                index === 0 && (
                  <>
                    {icon}
                    {name}
                  </>
                )
              }
            />
          ))}
        </div>
      ))}
    </div>
  );
}

type Props = { example: Example } & Pick<ComponentProps<typeof Code>, "tone" | "caption">;

/** An example is code, or a message, or only the paths that a change touches. */
export function ExampleCode({ example, ...look }: Props) {
  const { path = "", code, message, changed_with = [] } = example;
  if (message) return <Code code={message} {...look} />;
  if (code && changed_with.length === 0) return <Code code={code} path={path} {...look} />;
  return <Code code={[path, ...changed_with].join("\n")} {...look} />;
}
