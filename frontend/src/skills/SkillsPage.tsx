import { useInfiniteQuery } from "@tanstack/react-query";
import { BookOpen, Plus } from "lucide-react";
import { useState } from "react";
import { can, useMember } from "../access/member";
import { MemoryPage } from "../rules/MemoryPage";
import { useStatusFilters } from "../rules/useStatusFilters";
import { Button } from "../ui/Button";
import { EmptyState } from "../ui/EmptyState";
import { PagedList } from "../ui/List";
import { skillsQuery } from "./queries";
import { NewSkill } from "./SkillForms";
import { SkillRow } from "./SkillRow";
import { SKILL_LOOKS } from "./status";

export default function SkillsPage() {
  const writes = can(useMember(), "contributor");
  const [isWriting, setWriting] = useState(false);
  const { filters, controls, noMatch } = useStatusFilters("skill", SKILL_LOOKS);
  const skills = useInfiniteQuery(skillsQuery(filters));
  const empty = noMatch || (
    <EmptyState icon={BookOpen} title="No skills yet">
      A Build may propose one when it has found out something worth keeping. Those in a repository's{" "}
      <code>.agents/skills/</code> appear after its next session.
    </EmptyState>
  );
  const write = writes && (
    <Button icon={Plus} onClick={() => setWriting(true)}>
      Write a skill
    </Button>
  );
  return (
    <MemoryPage
      lead="Instructions for a kind of work. Agents load one once it is approved and merged."
      controls={
        <>
          {controls}
          {write}
        </>
      }
    >
      <div className="stack">
        <PagedList query={skills} empty={empty}>
          {(skill) => <SkillRow key={skill.id} skill={skill} />}
        </PagedList>
      </div>
      {isWriting && <NewSkill onClose={() => setWriting(false)} />}
    </MemoryPage>
  );
}
