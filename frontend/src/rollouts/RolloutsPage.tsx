import { useInfiniteQuery } from "@tanstack/react-query";
import { Megaphone, SearchX } from "lucide-react";
import { MemoryPage } from "../rules/MemoryPage";
import { EmptyState } from "../ui/EmptyState";
import { Filter, optionsOf, useChoice } from "../ui/Filters";
import { PagedList } from "../ui/List";
import { Policy } from "./Policy";
import { PromoteButton } from "./Promote";
import { rolloutsQuery } from "./queries";
import { RolloutRow } from "./RolloutRow";
import { STAGE_LOOKS } from "./status";

export default function RolloutsPage() {
  const stage = useChoice("stage", STAGE_LOOKS);
  const rollouts = useInfiniteQuery(rolloutsQuery({ stage }));
  const empty = stage ? (
    <EmptyState icon={SearchX} title="No rollout matches">
      Choose another stage.
    </EmptyState>
  ) : (
    <EmptyState icon={Megaphone} title="No rollouts yet">
      A repository's maintainer can promote one of its rules. It is previewed in the others, and
      goes to them as pull requests once it is approved.
    </EmptyState>
  );
  const controls = (
    <>
      <Filter name="stage" label="Stage" any="Any stage" options={optionsOf(STAGE_LOOKS)} />
      <PromoteButton />
    </>
  );
  return (
    <MemoryPage
      lead="Rules that go from one repository to the others, first to warn and then to block."
      controls={controls}
    >
      <div className="stack">
        <PagedList query={rollouts} empty={empty}>
          {(rollout) => <RolloutRow key={rollout.id} rollout={rollout} />}
        </PagedList>
      </div>
      <Policy />
    </MemoryPage>
  );
}
