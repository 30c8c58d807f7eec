import { useInfiniteQuery } from "@tanstack/react-query";
import { useMember } from "../access/member";
import type { SkillSummary } from "../api/schema";
import { Badge } from "../ui/Badge";
import { count } from "../ui/format";
import { Facts, ListRow } from "../ui/List";
import { Section } from "../ui/Page";
import { waitingSkillsQuery } from "./queries";
import { canOn, ORGANIZATION, SKILL_LOOKS } from "./status";

export function SkillRow({ skill }: { skill: SkillSummary }) {
  const hasNews = skill.waiting > 0 && skill.status !== "proposed";
  return (
    <ListRow
      href={`/memory/skills/${skill.id}`}
      title={skill.name}
      aside={<Badge {...SKILL_LOOKS[skill.status]} />}
    >
      <p className="one-line">{skill.description}</p>
      <Facts>
        {skill.repository_name ?? ORGANIZATION}
        {!skill.digest && skill.status === "in_force" && "written in git"}
        {hasNews && <strong>{count(skill.waiting, "version")} to decide on</strong>}
      </Facts>
    </ListRow>
  );
}

/** The proposals that this member may decide on. */
export function WaitingSkills() {
  const member = useMember();
  const waiting = useInfiniteQuery({ ...waitingSkillsQuery, enabled: member.role !== "visitor" });
  const theirs = waiting.data?.filter((skill) => canOn(member, "maintainer", skill));
  if (!theirs?.length) return null;
  return (
    <Section title="Skills to decide on">
      <ul className="card divided">
        {theirs.map((skill) => (
          <SkillRow key={skill.id} skill={skill} />
        ))}
      </ul>
    </Section>
  );
}
