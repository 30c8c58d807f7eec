import { useInfiniteQuery } from "@tanstack/react-query";
import { BookOpen, Plus, SearchX } from "lucide-react";
import { useState } from "react";
import { can, useMember } from "../access/member";
import { MemoryTabs } from "../rules/MemoryTabs";
import { RepositoryFilter } from "../settings/RepositoryFilter";
import { Button } from "../ui/Button";
import { EmptyState } from "../ui/EmptyState";
import { Filter, optionsOf, useChoice, useParameter } from "../ui/Filters";
import { PagedList } from "../ui/List";
import { Page } from "../ui/Page";
import { skillsQuery } from "./queries";
import { NewSkill } from "./SkillForms";
import { SkillRow } from "./SkillRow";
import { SKILL_LOOKS } from "./status";

export default function SkillsPage() {
  const writes = can(useMember(), "contributor");
  const [isWriting, setWriting] = useState(false);
  const filters = {
    status: useChoice("status", SKILL_LOOKS),
    repository: useParameter("repository")[0],
  };
  const skills = useInfiniteQuery(skillsQuery(filters));
  const empty =
    filters.status || filters.repository ? (
      <EmptyState icon={SearchX} title="No skill matches">
        Choose another status or repository.
      </EmptyState>
    ) : (
      <EmptyState icon={BookOpen} title="No skills yet">
        A Build may propose one when it has found out something worth keeping. Those in a
        repository's <code>.agents/skills/</code> appear after its next session.
      </EmptyState>
    );
  const action = (
    <div className="row wrap">
      <Filter name="status" label="Status" any="Any status" options={optionsOf(SKILL_LOOKS)} />
      <RepositoryFilter />
      {writes && (
        <Button icon={Plus} onClick={() => setWriting(true)}>
          Write a skill
        </Button>
      )}
    </div>
  );
  return (
    <Page
      title="Memory"
      lead="Instructions for a kind of work. Agents load one once it is approved and merged."
      action={action}
    >
      <MemoryTabs />
      <div className="stack">
        <PagedList query={skills} empty={empty}>
          {(skill) => <SkillRow key={skill.id} skill={skill} />}
        </PagedList>
      </div>
      {isWriting && <NewSkill onClose={() => setWriting(false)} />}
    </Page>
  );
}
