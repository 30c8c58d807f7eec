import { useQuery } from "@tanstack/react-query";
import { Archive, Pencil, Share2 } from "lucide-react";
import { useState } from "react";
import { useMember } from "../access/member";
import type { SkillDetail, SkillVersion } from "../api/schema";
import { Badge } from "../ui/Badge";
import { Button } from "../ui/Button";
import { useParameter } from "../ui/Filters";
import { Notice } from "../ui/Notice";
import { Page, PendingPage } from "../ui/Page";
import { Measurements } from "./Measurements";
import { Places } from "./Places";
import { skillQuery } from "./queries";
import { EditSkill, RetireSkill, ShareSkill } from "./SkillForms";
import { canOn, ORGANIZATION, SKILL_LOOKS } from "./status";
import { Version, Versions } from "./Versions";

export default function SkillPage({ id }: { id: string }) {
  const query = useQuery(skillQuery(id));
  if (!query.data) return <PendingPage title="Skill" query={query} />;
  return <Skill key={id} skill={query.data} />;
}

function Skill({ skill }: { skill: SkillDetail }) {
  const [asked] = useParameter("version");
  const { versions } = skill;
  const first =
    versions.find(({ state }) => state === "proposed") ??
    versions.find(({ digest }) => digest === skill.digest) ??
    versions[0];
  // A version that arrives while someone reads must not take the place under their cursor.
  const [opened] = useState(first?.version);
  const shown = versions.find(({ version }) => version === Number(asked ?? opened)) ?? first;
  const lead = (
    <div className="row wrap">
      <Badge {...SKILL_LOOKS[skill.status]} />
      {skill.repository_name ?? ORGANIZATION}
    </div>
  );
  return (
    <Page title={skill.name} lead={lead} action={<Actions skill={skill} version={shown} />}>
      {skill.retired && (
        <Notice tone="neutral" icon={Archive}>
          Retired: {skill.retired}
        </Notice>
      )}
      {shown ? (
        <Version key={shown.version} skill={skill} version={shown} />
      ) : (
        <div className="card padded stack tight">
          <p>{skill.description}</p>
          <p className="muted small">
            It was written in git. Read and edit it in <code>.agents/skills/{skill.name}/</code>.
          </p>
        </div>
      )}
      {versions.length > 1 && <Versions skill={skill} shown={shown} />}
      {skill.status !== "proposed" && skill.status !== "rejected" && (
        <>
          <Places skill={skill} />
          <Measurements skill={skill} />
        </>
      )}
    </Page>
  );
}

function Actions({ skill, version }: { skill: SkillDetail; version?: SkillVersion }) {
  const member = useMember();
  const [open, setOpen] = useState<string>();
  const isLive = skill.status === "approved" || skill.status === "in_force";
  const isOwn = isLive && !!skill.repository_id && !!skill.digest;
  const edits = !!version && canOn(member, "contributor", skill);
  const shares = isOwn && canOn(member, "maintainer", {});
  const retires = isLive && canOn(member, "maintainer", skill);
  const actions = [
    { name: "Edit", icon: Pencil, Form: EditSkill, offered: edits },
    { name: "Share", icon: Share2, Form: ShareSkill, offered: shares },
    { name: "Retire", icon: Archive, Form: RetireSkill, offered: retires },
  ];
  const Form = actions.find(({ name }) => name === open)?.Form;
  return (
    <div className="row wrap">
      {actions
        .filter(({ offered }) => offered)
        .map(({ name, icon }) => (
          <Button key={name} icon={icon} onClick={() => setOpen(name)}>
            {name}
          </Button>
        ))}
      {Form && <Form skill={skill} version={version} onClose={() => setOpen(undefined)} />}
    </div>
  );
}
