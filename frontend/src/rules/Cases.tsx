import { Check, X } from "lucide-react";
import type { EvalCase } from "../api/schema";
import { Disclosure } from "../ui/Disclosure";
import { label } from "../ui/format";
import { ExampleCode } from "./Examples";
import "./Cases.css";

/** `held` is present where the case has been run. */
export function Cases({ cases }: { cases: { case: EvalCase; held?: boolean }[] }) {
  return (
    <div className="cases card divided small">
      {cases.map(({ case: { name, expect, example }, held }, index) => {
        const summary = (
          <>
            <span className="case-name">{label(name)}</span>
            <span className="case-preview mono muted one-line grow">
              {example.code ?? example.message ?? example.path}
            </span>
            <span className="case-expect muted">
              {expect === "violation" ? "must fire" : "must not fire"}
            </span>
            {held !== undefined && <Verdict held={held} />}
          </>
        );
        return (
          <Disclosure key={index} summary={summary} defaultOpen={held === false}>
            <ExampleCode example={example} caption={example.path} />
          </Disclosure>
        );
      })}
    </div>
  );
}

function Verdict({ held }: { held: boolean }) {
  return (
    <span className="row toned" data-tone={held ? "good" : "bad"}>
      {held ? <Check /> : <X />}
      <span className="visually-hidden">{held ? "held" : "did not hold"}</span>
    </span>
  );
}
