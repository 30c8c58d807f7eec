import { useMutation } from "@tanstack/react-query";
import { Link } from "wouter";
import { can, useMember } from "../access/member";
import type { SkillDetail, SkillPlace } from "../api/schema";
import { SESSION_LOOKS } from "../sessions/status";
import { Button } from "../ui/Button";
import { Facts, ListRow } from "../ui/List";
import { ErrorNotice } from "../ui/Notice";
import { OutsideLink } from "../ui/OutsideLink";
import { Section } from "../ui/Page";
import { decideOn } from "./queries";

/** Which text a digest is, in a few words. */
export function nameOfText({ versions }: SkillDetail, digest: string): string {
  const known = versions.find((version) => version.digest === digest);
  return known ? `version ${known.version}` : "a text written in git";
}

export function Places({ skill }: { skill: SkillDetail }) {
  const member = useMember();
  const resend = useMutation({
    mutationFn: (repository: string) => decideOn(skill.id, { action: "resend", repository }),
  });
  const wanted = skill.retired ? null : skill.digest;
  const mayResend = (place: SkillPlace) =>
    !!place.session_status &&
    SESSION_LOOKS[place.session_status].final &&
    (place.digest ?? null) !== wanted &&
    can(member, "maintainer", [place.repository_id]);
  return (
    <Section title="Repositories" aside="As each default branch was at its last session">
      <ErrorNotice error={resend.error} />
      <ul className="card divided">
        {skill.repositories.map((place) => (
          <ListRow
            key={place.repository_id}
            title={place.repository_name}
            aside={
              mayResend(place) && (
                <Button
                  busy={resend.isPending && resend.variables === place.repository_id}
                  onClick={() => resend.mutate(place.repository_id)}
                >
                  Send again
                </Button>
              )
            }
          >
            <Facts>
              {place.digest ? `Agents load ${nameOfText(skill, place.digest)}` : "Not loaded"}
              {place.session_id && (place.digest ?? null) !== wanted && (
                <Link href={`/sessions/${place.session_id}`}>
                  {place.session_summary ?? SESSION_LOOKS[place.session_status!].label}
                </Link>
              )}
              {place.pull_url && (
                <OutsideLink href={place.pull_url}>
                  Pull request{place.pull_note && `: ${place.pull_note}`}
                </OutsideLink>
              )}
            </Facts>
          </ListRow>
        ))}
      </ul>
    </Section>
  );
}
