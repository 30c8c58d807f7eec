import { useMutation } from "@tanstack/react-query";
import { createTwoFilesPatch } from "diff";
import { Check, Lock, X } from "lucide-react";
import { useMemo, useState } from "react";
import { Link } from "wouter";
import { useMember } from "../access/member";
import { Needs } from "../access/Needs";
import type { SkillDecision, SkillDetail, SkillVersion } from "../api/schema";
import { Code } from "../code/Code";
import { Diff } from "../code/Diff";
import { Ago } from "../ui/Ago";
import { Badge } from "../ui/Badge";
import { Button } from "../ui/Button";
import { shortHash } from "../ui/format";
import { Facts, ListRow } from "../ui/List";
import { ErrorNotice, Notice } from "../ui/Notice";
import { Section } from "../ui/Page";
import { decideOn } from "./queries";
import { canOn, VERSION_LOOKS } from "./status";

interface Props {
  skill: SkillDetail;
  version: SkillVersion;
}

function lookOf({ skill, version }: Props) {
  const look = VERSION_LOOKS[version.state];
  const isPast = version.state === "approved" && version.digest !== skill.digest;
  return isPast ? { ...look, label: "Replaced", tone: "neutral" as const } : look;
}

const authorOf = ({ by_agent, proposed_by }: SkillVersion) =>
  by_agent ? `an agent, working for ${proposed_by}` : proposed_by;

/** The file is shown as it is written, since rendered Markdown can hide text. */
export function Version({ skill, version }: Props) {
  const path = `.agents/skills/${skill.name}/SKILL.md`;
  const others = skill.versions.filter((other) => other !== version);
  const earlier =
    others.find(({ digest }) => digest === skill.digest) ??
    others.find((other) => other.version < version.version);
  const [before, after] = [earlier?.file, version.file];
  const changes = useMemo(
    () => before && [{ path, patch: createTwoFilesPatch(`a/${path}`, `b/${path}`, before, after) }],
    [path, before, after],
  );
  const origin = (
    <Facts>
      {`by ${authorOf(version)}`}
      {version.session_id && <Link href={`/sessions/${version.session_id}`}>its session</Link>}
      <Ago at={version.proposed_at} />
      <code title={`SHA-256 ${version.digest}`}>{shortHash(version.digest)}</code>
    </Facts>
  );
  return (
    <Section title={`Version ${version.version}`} aside={origin}>
      <Code code={version.file} caption={path} foldAfter={Infinity} />
      {changes && (
        <>
          <h3>Changes from version {earlier!.version}</h3>
          <Diff files={changes} />
        </>
      )}
      <Decision skill={skill} version={version} />
    </Section>
  );
}

function Decision({ skill, version }: Props) {
  const decides = canOn(useMember(), "maintainer", skill);
  const [disclose, setDisclose] = useState(false);
  const decide = useMutation({ mutationFn: (body: SkillDecision) => decideOn(skill.id, body) });
  const { digest, state, restricted } = version;
  const isCurrent = digest === skill.digest && !skill.retired;
  if (state === "proposed" && !decides)
    return <Needs>No agent sees this text unless a maintainer approves it.</Needs>;
  return (
    <>
      {restricted && decides && !isCurrent && (
        <Notice tone="warn" icon={Lock}>
          <p>
            It was written from sources or repositories that not all of its readers may see, and it
            may quote them.
          </p>
          <label className="row">
            <input
              type="checkbox"
              checked={disclose}
              onChange={(event) => setDisclose(event.target.checked)}
            />
            It gives nothing away
          </label>
        </Notice>
      )}
      <ErrorNotice error={decide.error} />
      <div className="row wrap">
        <p className="lead muted">
          {state === "proposed"
            ? "Approving sends this exact text to a branch. No agent sees it before."
            : `${VERSION_LOOKS[state].label} by ${version.decided_by}.`}
        </p>
        {state === "proposed" && (
          <Button icon={X} onClick={() => decide.mutate({ action: "reject", digest })}>
            Reject
          </Button>
        )}
        {decides && !isCurrent && (
          <Button
            variant={state === "proposed" ? "primary" : undefined}
            icon={Check}
            busy={decide.isPending}
            onClick={() => decide.mutate({ action: "approve", digest, disclose })}
          >
            Approve version {version.version}
          </Button>
        )}
      </div>
    </>
  );
}

export function Versions({ skill, shown }: { skill: SkillDetail; shown?: SkillVersion }) {
  return (
    <Section title="Versions">
      <ul className="card divided">
        {skill.versions.map((version) => (
          <ListRow
            key={version.version}
            href={`/memory/skills/${skill.id}?version=${version.version}`}
            title={`Version ${version.version}`}
            aside={<Badge {...lookOf({ skill, version })} />}
          >
            <Facts>
              {`by ${authorOf(version)}`}
              <Ago at={version.proposed_at} />
              {version === shown && "shown above"}
            </Facts>
          </ListRow>
        ))}
      </ul>
    </Section>
  );
}
