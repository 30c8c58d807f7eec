import { useInfiniteQuery } from "@tanstack/react-query";
import { useMember } from "../access/member";
import { waitingRolloutsQuery } from "../rollouts/queries";
import { waitingSkillsQuery } from "../skills/queries";
import { Tabs } from "../ui/Tabs";

export function MemoryTabs() {
  const isVisitor = useMember().role === "visitor";
  const waiting = useInfiniteQuery({ ...waitingSkillsQuery, enabled: !isVisitor }).data;
  const rollouts = useInfiniteQuery({ ...waitingRolloutsQuery, enabled: !isVisitor }).data;
  if (isVisitor) return null;
  const tabs = [
    { href: "/memory", name: "Rules" },
    { href: "/memory/rollouts", name: "Rollouts", count: rollouts?.length },
    { href: "/memory/skills", name: "Skills", count: waiting?.length },
    { href: "/memory/curation", name: "Curation" },
  ];
  return <Tabs label="Memory" tabs={tabs} />;
}
