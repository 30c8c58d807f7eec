import { useQuery } from "@tanstack/react-query";
import { useMember } from "../access/member";
import { repositoriesQuery } from "../api/queries";
import { AskAnAdmin } from "../settings/Repositories";
import { RepositoryForm } from "../settings/RepositoryForm";
import { Loaded } from "../ui/Loaded";
import { Page, Section } from "../ui/Page";
import { CorrectionForm } from "./CorrectionForm";

export default function TeachPage() {
  const repositories = useQuery(repositoriesQuery);
  return (
    <Page
      title="Teach"
      lead="Show what the agent wrote and what you accepted. Nothing is written until someone approves."
    >
      <Loaded query={repositories}>
        {(all) => (all.length ? <CorrectionForm repositories={all} /> : <FirstRepository />)}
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
