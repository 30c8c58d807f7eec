import { useInfiniteQuery, useQuery } from "@tanstack/react-query";
import { Circle, CircleCheck, X } from "lucide-react";
import { useState } from "react";
import { Link } from "wouter";
import { metricsQuery, runnersQuery, sessionsQuery } from "../api/queries";
import { Mark } from "../ui/Badge";
import { Button } from "../ui/Button";
import "./Checklist.css";

const DISMISSED = "checklist-dismissed";

/** What a new workspace still lacks. It goes for good once it is complete or dismissed. */
export function Checklist() {
  const [isDismissed, setDismissed] = useState(() => localStorage.getItem(DISMISSED) !== null);
  function dismiss() {
    localStorage.setItem(DISMISSED, "");
    setDismissed(true);
  }
  return !isDismissed && <Steps onDismiss={dismiss} />;
}

function Steps({ onDismiss }: { onDismiss: () => void }) {
  const metrics = useQuery(metricsQuery).data;
  const runners = useQuery(runnersQuery).data;
  const builds = useInfiniteQuery(
    sessionsQuery({ kind: "build", status: "completed", limit: 1 }),
  ).data;
  if (!metrics || !runners || !builds) return null;
  const steps = [
    {
      name: "Register a repository",
      href: "/settings/repositories",
      done: metrics.repositories > 0,
    },
    {
      name: "Start a runner with a sandbox",
      href: "/settings/runners",
      done: runners.some((runner) => runner.isolation),
    },
    {
      name: "Teach a first rule",
      href: "/teach",
      done: Object.values(metrics.rules).some(Boolean),
    },
    {
      name: "Choose a model",
      href: "/settings/models",
      done: runners.some((runner) => runner.models.length > 0),
    },
    { name: "Build a first change", href: "/new", done: builds.length > 0 },
  ];
  const done = steps.filter((step) => step.done).length;
  if (done === steps.length) return null;
  return (
    <section className="checklist card" aria-label="Get started">
      <div className="row">
        <h2>Get started</h2>
        <span className="muted small grow">
          {done} of {steps.length} done
        </span>
        <Button variant="quiet" icon={X} aria-label="Dismiss the checklist" onClick={onDismiss} />
      </div>
      <ol className="small">
        {steps.map(({ name, href, done }) => (
          <li key={name}>
            <Link href={href} data-done={done}>
              {done ? (
                <Mark label="Done" tone="good" icon={CircleCheck} />
              ) : (
                <Mark label="To do" tone="neutral" icon={Circle} />
              )}
              {name}
            </Link>
          </li>
        ))}
      </ol>
    </section>
  );
}
