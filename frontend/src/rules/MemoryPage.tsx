import { useInfiniteQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { useMember } from "../access/member";
import { waitingRolloutsQuery } from "../rollouts/queries";
import { waitingSkillsQuery } from "../skills/queries";
import { Page } from "../ui/Page";
import { Tabs } from "../ui/Tabs";

interface Props {
  lead: string;
  /** Its filters and buttons. */
  controls: ReactNode;
  children: ReactNode;
}

/** The frame that rules, rollouts, skills and curation share. */
export function MemoryPage({ lead, controls, children }: Props) {
  return (
    <Page
      title="Memory"
      lead={lead}
      action={controls && <div className="row wrap">{controls}</div>}
    >
      <MemoryTabs />
      {children}
    </Page>
  );
}

function MemoryTabs() {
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
