import { useMutation, useQuery } from "@tanstack/react-query";
import { Check, RotateCcw } from "lucide-react";
import { Link, useLocation } from "wouter";
import { startAfresh } from "../access/leave";
import { answer, api } from "../api/client";
import { Button } from "../ui/Button";
import { ErrorNotice } from "../ui/Notice";
import { STOPS, useTour } from "./tour";
import { visitQuery } from "./visit";
import "./Guide.css";

const HINTS = [
  "Start with a correction that an agent really needed.",
  "Each stage is running for real. Open one to see its evidence.",
  "Below the correction are the rules that it teaches. Read them, then approve.",
  "The memory is on a branch. Run a fresh session to see whether it sticks.",
  "That is the whole loop. Now try a correction of your own.",
];

/** The visitor's place in the tour, above every page of the demo. */
export function Guide() {
  const { isKnown, done, lesson, fresh } = useTour();
  const [path] = useLocation();
  const expiry = useQuery(visitQuery).data?.expires_at;
  const reset = useMutation({
    mutationFn: () => answer(api.POST("/api/v1/visit/reset")),
    onSuccess: startAfresh,
  });
  const current = fresh ?? lesson;
  const next =
    done === STOPS.length ? "/teach?from=files" : current ? `/sessions/${current.id}` : "/";
  return (
    <aside className="guide stack tight" aria-label="Tour">
      <div className="guide-bar">
        <ol className="row">
          {STOPS.map(({ name }, index) => (
            <li key={name} className="row" aria-current={index === done && "step"}>
              <span
                className="tally"
                data-tone={index < done ? "good" : index === done ? "accent" : "neutral"}
              >
                {index < done ? <Check aria-label="Done" /> : index + 1}
              </span>
              <span>{name}</span>
            </li>
          ))}
        </ol>
        <p className="muted">
          {isKnown && HINTS[done]}{" "}
          {isKnown && !next.startsWith(path) && <Link href={next}>Take me there</Link>}
        </p>
        <Button
          variant="quiet"
          icon={RotateCcw}
          title={
            expiry
              ? `Your visit ends at ${new Date(expiry).toLocaleTimeString([], { timeStyle: "short" })}. Reset gives you an empty one now.`
              : undefined
          }
          busy={reset.isPending || reset.isSuccess}
          onClick={() => reset.mutate()}
        >
          Reset
        </Button>
      </div>
      <ErrorNotice error={reset.error} />
    </aside>
  );
}
