import { useMutation, useQuery } from "@tanstack/react-query";
import { Plus, RotateCw } from "lucide-react";
import { useState } from "react";
import { Link } from "wouter";
import { can, useMember } from "../access/member";
import { repositoriesQuery } from "../api/queries";
import type { RolloutDetail, RolloutStep, RolloutTarget } from "../api/schema";
import { Code } from "../code/Code";
import { PullLink } from "../learn/PullLink";
import { Matches } from "../rules/Matches";
import { Ago } from "../ui/Ago";
import { Badge } from "../ui/Badge";
import { Button } from "../ui/Button";
import { Confirm } from "../ui/Confirm";
import { Disclosure } from "../ui/Disclosure";
import { Field } from "../ui/Field";
import { count } from "../ui/format";
import { Facts, ListRow } from "../ui/List";
import { Loaded } from "../ui/Loaded";
import { ErrorNotice } from "../ui/Notice";
import { Section } from "../ui/Page";
import { Prose } from "../ui/Prose";
import { decideOn, matchesQuery } from "./queries";
import { isOpen, isTracked, repositories, targetLook } from "./status";

interface Props {
  rollout: RolloutDetail;
}

type TargetProps = Props & { target: RolloutTarget };

const STEPS: Record<RolloutStep, string> = {
  warn: "To warn",
  block: "To block",
  scope: "For its exemptions",
  retire: "To retire it",
};

export function Targets({ rollout }: Props) {
  const { targets, in_force, prevented } = rollout;
  const matches = targets.reduce((sum, { standing }) => sum + (standing?.matches ?? 0), 0);
  const aside = (
    <Facts>
      {`In force in ${in_force} of ${repositories(targets.length)}`}
      {count(matches, "existing violation")}
      {`${count(prevented, "mistake")} prevented`}
    </Facts>
  );
  return (
    <Section title="Repositories" aside={aside}>
      {targets.length > 0 && (
        <ul className="card divided">
          {targets.map((target) => (
            <Target key={target.repository_id} rollout={rollout} target={target} />
          ))}
        </ul>
      )}
      <RetryFailed rollout={rollout} />
      {isOpen(rollout) && <Join rollout={rollout} />}
    </Section>
  );
}

function Target({ rollout, target }: TargetProps) {
  const { repository_id: repository, repository_name: name, standing, problem } = target;
  const member = useMember();
  const maintains = can(member, "maintainer", [repository]);
  const refresh = useMutation({
    mutationFn: () => decideOn(rollout.id, { action: "refresh", repository }),
  });
  const needsLeave = rollout.runs_commands && !target.accepted_by && isOpen(rollout);
  const isAuthor = rollout.authors.some(({ id }) => id === member.id);
  const aside = (
    <>
      {needsLeave && maintains && !isAuthor && <Accept rollout={rollout} target={target} />}
      <Badge {...targetLook(target)} />
      {maintains && isTracked(rollout) && (
        <Button
          variant="quiet"
          icon={RotateCw}
          aria-label={`Look at ${name} again`}
          title="Look again, and send what it lacks"
          busy={refresh.isPending}
          onClick={() => refresh.mutate()}
        />
      )}
    </>
  );
  return (
    <ListRow title={name} aside={aside}>
      <Facts>
        {standing?.lacks && !target.is_looking && !problem && (
          <Pending step={standing.lacks} target={target} />
        )}
        {standing?.holds === "clash" && `Its own ${rollout.rule} differs, and is left alone`}
        {needsLeave && "Its maintainer has yet to accept the command"}
        {target.accepted_by && `Accepted by ${target.accepted_by}`}
        {standing?.matches === 0 && "No match in existing code"}
        {!!standing?.unread && `${count(standing.unread, "file")} could not be checked`}
        {target.prevented > 0 && `${count(target.prevented, "mistake")} prevented`}
        {target.session_id && <Link href={`/sessions/${target.session_id}`}>Session</Link>}
        {!!target.looked_at && (
          <span>
            read <Ago at={target.looked_at} />
          </span>
        )}
      </Facts>
      {problem && (
        <p>
          <strong>The last look failed:</strong> <Prose text={problem} />
        </p>
      )}
      {!!standing?.matches && (
        <Disclosure summary={`Matches ${count(standing.matches, "place")} in existing code`}>
          <TargetMatches rollout={rollout} target={target} />
        </Disclosure>
      )}
      <ErrorNotice error={refresh.error} />
    </ListRow>
  );
}

function RetryFailed({ rollout }: Props) {
  const member = useMember();
  const retry = useMutation({ mutationFn: () => decideOn(rollout.id, { action: "refresh" }) });
  const failed = rollout.targets.filter(
    (it) => it.problem && can(member, "maintainer", [it.repository_id]),
  );
  if (failed.length < 2 || !isTracked(rollout)) return null;
  return (
    <div className="stack tight">
      <div>
        <Button icon={RotateCw} busy={retry.isPending} onClick={() => retry.mutate()}>
          Retry the {failed.length} that failed
        </Button>
      </div>
      <ErrorNotice error={retry.error} />
    </div>
  );
}

function Pending({ step, target: { pull, branch } }: { step: RolloutStep; target: RolloutTarget }) {
  return (
    <strong>
      {STEPS[step]}, merge {pull?.is_open ? <PullLink url={pull.url} /> : <code>{branch}</code>}
      {pull && !pull.is_open && ". It has no open pull request"}
    </strong>
  );
}

function TargetMatches({ rollout, target }: TargetProps) {
  return (
    <div className="stack tight">
      <Loaded query={useQuery(matchesQuery(rollout.id, target))}>
        {(found) => <Matches kind="matches" lesson={rollout.rule} {...found} />}
      </Loaded>
    </div>
  );
}

export function Commands({ rollout }: Props) {
  return rollout.lesson?.rule.checks?.map(
    (check, index) =>
      check.kind === "command" && <Code key={index} code={check.run} foldAfter={Infinity} />,
  );
}

function Accept({ rollout, target }: TargetProps) {
  const [isAsking, setAsking] = useState(false);
  return (
    <>
      <Button aria-label={`Accept in ${target.repository_name}`} onClick={() => setAsking(true)}>
        Accept
      </Button>
      {isAsking && (
        <Confirm
          title={`Let it run in ${target.repository_name}?`}
          verb="Accept the command"
          act={() => decideOn(rollout.id, { action: "accept", repository: target.repository_id })}
          onClose={() => setAsking(false)}
        >
          <p className="muted">It runs in the sandbox, wherever this repository is checked.</p>
          <Commands rollout={rollout} />
        </Confirm>
      )}
    </>
  );
}

function Join({ rollout }: Props) {
  const member = useMember();
  const [isAsking, setAsking] = useState(false);
  const taken = new Set([rollout.source?.id, ...rollout.targets.map((it) => it.repository_id)]);
  const others = useQuery(repositoriesQuery).data?.filter(
    ({ id }) => !taken.has(id) && can(member, "maintainer", [id]),
  );
  if (!others?.length) return null;
  return (
    <div>
      <Button icon={Plus} onClick={() => setAsking(true)}>
        Add a repository
      </Button>
      {isAsking && (
        <Confirm
          title="Add a repository"
          verb="Add it"
          act={(text) => decideOn(rollout.id, { action: "join", repository: text("repository") })}
          onClose={() => setAsking(false)}
        >
          <Field label="Repository">
            {(control) => (
              <select {...control} name="repository">
                {others.map(({ id, name }) => (
                  <option key={id} value={id}>
                    {name}
                  </option>
                ))}
              </select>
            )}
          </Field>
        </Confirm>
      )}
    </div>
  );
}
