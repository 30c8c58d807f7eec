import { Fragment } from "react";
import { Link } from "wouter";
import type { Task } from "../api/schema";
import { Code } from "../code/Code";
import { label } from "../ui/format";
import { Section } from "../ui/Page";
import { Prose } from "../ui/Prose";

type RuleTask = Extract<Task, { kind: "revise" | "false_alarm" }>;

function termsOf(task: RuleTask): Record<string, string | null | undefined> {
  if (task.kind === "false_alarm") {
    const { path, line, revision, words } = task.alarm;
    return { line: `\`${path}:${line}\``, revision, why_it_is_right: words };
  }
  if (task.change.action === "retire") return { reason: task.change.reason };
  const { statement, rationale, level, scope } = task.change;
  const applies_to = scope && (scope.include?.join(", ") || "every file");
  return { statement, rationale, level, applies_to, except: scope?.exclude?.join(", ") };
}

/** What a person asked to have changed about a rule. */
export function RuleRequest({ repository, task }: { repository?: string | null; task: RuleTask }) {
  const title =
    task.kind === "false_alarm"
      ? "False alarm"
      : task.change.action === "retire"
        ? "Retirement"
        : "Edit";
  const terms = Object.entries(termsOf(task)).filter(([, text]) => text);
  return (
    <Section
      title={title}
      aside={<Link href={`/memory/${repository}/${task.rule}`}>See the rule</Link>}
    >
      <dl className="card padded terms">
        {terms.map(([name, text]) => (
          <Fragment key={name}>
            <dt>{label(name)}</dt>
            <dd>
              <Prose text={text!} />
            </dd>
          </Fragment>
        ))}
      </dl>
      {task.kind === "false_alarm" && task.alarm.code && (
        <Code code={task.alarm.code} path={task.alarm.path} />
      )}
    </Section>
  );
}
