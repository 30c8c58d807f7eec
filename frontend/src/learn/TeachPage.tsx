import { useQuery } from "@tanstack/react-query";
import { can, useMember } from "../access/member";
import { NeedsContributor } from "../access/Needs";
import { repositoriesQuery } from "../api/queries";
import { AskAnAdmin } from "../settings/Repositories";
import { RepositoryForm } from "../settings/RepositoryForm";
import { Loaded } from "../ui/Loaded";
import { Page, Section } from "../ui/Page";
import { CorrectionForm } from "./CorrectionForm";

export default function TeachPage() {
  const member = useMember();
  const repositories = useQuery(repositoriesQuery);
  return (
    <Page
      title="Teach"
      lead="Show what the agent wrote and what you accepted. Nothing is written until someone approves."
    >
      <Loaded query={repositories}>
        {(all) => {
          const own = all.filter(({ id }) => can(member, "contributor", [id]));
          if (own.length > 0) return <CorrectionForm repositories={own} />;
          return all.length > 0 ? <NeedsContributor to="teach" /> : <FirstRepository />;
        }}
      </Loaded>
    </Page>
  );
}

function FirstRepository() {
  if (useMember().role !== "admin") return <AskAnAdmin />;
  return (
    <Section title="First, register a repository">
      <div className="card padded">
        <RepositoryForm />
      </div>
    </Section>
  );
}
