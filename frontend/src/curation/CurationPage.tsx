import { useInfiniteQuery, useMutation, useQuery } from "@tanstack/react-query";
import { FolderGit2, Sparkles, Telescope } from "lucide-react";
import { Link } from "wouter";
import { can, useMember } from "../access/member";
import { answer, api } from "../api/client";
import { repositoriesQuery } from "../api/queries";
import type { Curation, Repository } from "../api/schema";
import { MemoryPage } from "../rules/MemoryPage";
import { createSession } from "../sessions/start";
import { SESSION_LOOKS } from "../sessions/status";
import { Ago } from "../ui/Ago";
import { Button } from "../ui/Button";
import { Disclosure } from "../ui/Disclosure";
import { EmptyState } from "../ui/EmptyState";
import { useParameter } from "../ui/Filters";
import { ShowMore } from "../ui/List";
import { Loaded } from "../ui/Loaded";
import { ErrorNotice } from "../ui/Notice";
import { Section } from "../ui/Page";
import { curationQuery, refreshCuration } from "./queries";
import { Suggestions } from "./Suggestions";

export default function CurationPage() {
  const repositories = useQuery(repositoriesQuery);
  const [asked, choose] = useParameter("repository");
  const all = repositories.data ?? [];
  const repository = all.find(({ name }) => name === asked) ?? all[0];
  const picker = all.length > 1 && (
    <select
      className="filter"
      aria-label="Repository"
      value={repository?.name}
      onChange={(event) => choose(event.target.value)}
    >
      {all.map(({ name }) => (
        <option key={name}>{name}</option>
      ))}
    </select>
  );
  const none = (
    <EmptyState icon={FolderGit2} title="No repository yet">
      An admin can register one, or grant you one.
    </EmptyState>
  );
  return (
    <MemoryPage
      lead="Rules and skills that may no longer earn their place. Nothing changes unless you say so."
      controls={picker}
    >
      <Loaded query={repositories}>
        {() => (repository ? <Curated key={repository.id} repository={repository} /> : none)}
      </Loaded>
    </MemoryPage>
  );
}

function Curated({ repository }: { repository: Repository }) {
  const query = useInfiniteQuery(curationQuery(repository.id));
  return (
    <Loaded query={query}>
      {(curation) => {
        const open = curation.suggestions.filter(({ dismissal }) => !dismissal);
        const dismissed = curation.suggestions.filter(({ dismissal }) => dismissal);
        return (
          <>
            <Survey repository={repository} curation={curation} />
            {open.length > 0 ? (
              <div className="card">
                <Suggestions repository={repository.id} suggestions={open} />
              </div>
            ) : (
              <EmptyState icon={Sparkles} title="Nothing to suggest">
                What is unused or of no measured help appears by itself, once there are runs enough.
                A survey finds the rest.
              </EmptyState>
            )}
            <ShowMore query={query} />
            {dismissed.length > 0 && (
              <Disclosure
                className="card"
                summary={`${dismissed.length} dismissed${query.hasNextPage ? " so far" : ""}`}
              >
                <Suggestions repository={repository.id} suggestions={dismissed} />
              </Disclosure>
            )}
            <HoldOut repository={repository} curation={curation} />
          </>
        );
      }}
    </Loaded>
  );
}

interface Props {
  repository: Repository;
  curation: Curation;
}

function Survey({ repository: { id, name }, curation: { survey } }: Props) {
  const starts = can(useMember(), "contributor", [id]);
  const start = useMutation({
    mutationFn: () => createSession({ repository: id, task: { kind: "survey" } }),
    onSuccess: refreshCuration,
  });
  const look = survey && SESSION_LOOKS[survey.status];
  return (
    <div className="stack">
      <div className="row wrap">
        <p className="lead muted">
          {survey ? (
            <>
              Last survey of {name}, <Ago at={survey.at} />:{" "}
              <Link href={`/sessions/${survey.session_id}`}>
                {survey.status === "completed" ? survey.summary : look!.label}
              </Link>
            </>
          ) : (
            `A survey reads ${name} for what is contradictory, suppressed, stale or redundant.`
          )}
        </p>
        {starts && (
          <Button
            icon={Telescope}
            busy={start.isPending || look?.final === false}
            onClick={() => start.mutate()}
          >
            Survey now
          </Button>
        )}
      </div>
      <ErrorNotice error={start.error} />
    </div>
  );
}

function HoldOut({ repository: { id, name }, curation: { hold_out: isOn } }: Props) {
  const decides = can(useMember(), "maintainer", [id]);
  const set = useMutation({
    mutationFn: (on: boolean) =>
      answer(
        api.PUT("/api/v1/repositories/{id}/hold-out", { params: { path: { id } }, body: { on } }),
      ),
    onSuccess: refreshCuration,
  });
  return (
    <Section title="Random hold-out">
      <div className="card padded row wrap">
        <p className="lead">
          <strong>{isOn ? "On" : "Off"}</strong> in {name}.{" "}
          <span className="muted">
            While it is on, each skill is kept from one Build in five, so that real work shows what
            the skill is worth. Rules are never held out.
          </span>
        </p>
        {decides && (
          <Button busy={set.isPending} onClick={() => set.mutate(!isOn)}>
            {isOn ? "Turn off" : "Turn on"}
          </Button>
        )}
      </div>
      <ErrorNotice error={set.error} />
    </Section>
  );
}
