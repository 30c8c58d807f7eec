import { useQuery } from "@tanstack/react-query";
import { FolderGit2, Pencil } from "lucide-react";
import { useState } from "react";
import { useMember } from "../access/member";
import { repositoriesQuery } from "../api/queries";
import type { Repository } from "../api/schema";
import { AutomaticReview } from "../review/AutomaticReview";
import { Button } from "../ui/Button";
import { EmptyState } from "../ui/EmptyState";
import { Loaded } from "../ui/Loaded";
import { Section } from "../ui/Page";
import { RepositoryForm } from "./RepositoryForm";

export function Repositories() {
  const isAdmin = useMember().role === "admin";
  const repositories = useQuery(repositoriesQuery);
  const list = (all: Repository[]) => (
    <ul className="card divided">
      {all.map((repository) => (
        <Row key={repository.id} repository={repository} editable={isAdmin} />
      ))}
    </ul>
  );
  return (
    <>
      <Loaded query={repositories}>
        {(all) => (all.length ? list(all) : !isAdmin && <AskAnAdmin />)}
      </Loaded>
      {isAdmin && (
        <Section
          title="Register a repository"
          aside={
            <>
              Reflex pushes only to <code>reflex/…</code> branches, and never merges
            </>
          }
        >
          <div className="card padded">
            <RepositoryForm />
          </div>
        </Section>
      )}
    </>
  );
}

export function AskAnAdmin() {
  return (
    <EmptyState icon={FolderGit2} title="You have no repository">
      Ask an admin of this workspace to register one, or to grant you one.
    </EmptyState>
  );
}

function Row({ repository, editable }: { repository: Repository; editable: boolean }) {
  const [editing, setEditing] = useState(false);
  return (
    <li className="padded stack">
      <div className="row">
        <div className="grow">
          <strong>{repository.name}</strong>
          {repository.description && <p className="small">{repository.description}</p>}
          <div className="mono muted">{repository.source}</div>
        </div>
        {editable && (
          <Button
            variant="quiet"
            icon={Pencil}
            aria-label={`Edit ${repository.name}`}
            aria-expanded={editing}
            onClick={() => setEditing(!editing)}
          />
        )}
      </div>
      {editing && <AutomaticReview repository={repository} />}
      {editing && <RepositoryForm repository={repository} onSaved={() => setEditing(false)} />}
    </li>
  );
}
