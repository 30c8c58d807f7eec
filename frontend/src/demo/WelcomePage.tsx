import { ArrowRight } from "lucide-react";
import { Link } from "wouter";
import { Button } from "../ui/Button";
import { ErrorNotice } from "../ui/Notice";
import { Prose } from "../ui/Prose";
import { STOPS, useTour } from "./tour";
import "./WelcomePage.css";

export default function WelcomePage() {
  const { isKnown, lesson, start } = useTour();
  return (
    <div className="welcome stack loose">
      <title>Demo · Reflex</title>
      <div className="stack">
        <h1>Correct an agent once.</h1>
        <p className="muted">
          Reflex turns one correction into a rule that is proven, owned by the repository and
          enforced. See it in two minutes, with no account and no key.
        </p>
      </div>
      <ErrorNotice error={start.error} />
      <div className="row wrap">
        {lesson ? (
          <Link className="button" data-variant="primary" href={`/sessions/${lesson.id}`}>
            <ArrowRight />
            Go on with the tour
          </Link>
        ) : (
          <Button
            variant="primary"
            icon={ArrowRight}
            busy={start.isPending || !isKnown}
            onClick={() => start.mutate()}
          >
            Start the tour
          </Button>
        )}
        <Link className="button" href="/teach?from=files">
          Paste your own correction
        </Link>
      </div>
      <ol className="card divided">
        {STOPS.map(({ name, about }, index) => (
          <li key={name} className="padded">
            <span className="tally" data-tone="accent" aria-hidden>
              {index + 1}
            </span>
            <strong>{name}</strong>
            <span className="muted">
              <Prose text={about} />
            </span>
          </li>
        ))}
      </ol>
      <p className="muted small">
        The proof and its tests really run, in a sandbox. The demo has no model, so a script plays
        the fresh agents and is labelled so. Your workspace is yours alone, and is deleted soon
        after your visit ends.
      </p>
    </div>
  );
}
