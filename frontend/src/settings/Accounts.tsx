import { queryOptions, useQuery } from "@tanstack/react-query";
import { AtSign, Unlink } from "lucide-react";
import { useGithub } from "../access/github";
import { useMember } from "../access/member";
import { answer, api } from "../api/client";
import { membersQuery } from "../api/queries";
import type { LinkedAccount } from "../api/schema";
import { Ago } from "../ui/Ago";
import { Button } from "../ui/Button";
import { EmptyState } from "../ui/EmptyState";
import { Facts, ListRow } from "../ui/List";
import { Loaded } from "../ui/Loaded";
import { ErrorNotice } from "../ui/Notice";
import { RemoveButton } from "../ui/RemoveButton";
import { GithubSignIn } from "./GithubSignIn";

const accountsQuery = queryOptions({
  queryKey: ["accounts"],
  queryFn: () => answer(api.GET("/api/v1/accounts")),
});

export function Accounts() {
  const github = useGithub({ to: "link" });
  const empty = (
    <EmptyState icon={AtSign} title="No account is linked">
      What you ask of Reflex from a linked account is done in your name, with your role. A linked
      GitHub account also signs you in.
    </EmptyState>
  );
  const list = (accounts: LinkedAccount[]) => (
    <ul className="card divided">
      {accounts.map((account) => (
        <Row key={account.id} {...account} />
      ))}
    </ul>
  );
  return (
    <>
      <div className="stack">
        <Loaded query={useQuery(accountsQuery)}>
          {(accounts) => (accounts.length ? list(accounts) : empty)}
        </Loaded>
        <ErrorNotice error={github?.error ?? null} />
        {github && (
          <div>
            <Button icon={AtSign} busy={github.isPending} onClick={() => github.mutate()}>
              Link a GitHub account
            </Button>
          </div>
        )}
      </div>
      {useMember().role === "admin" && <GithubSignIn />}
    </>
  );
}

function Row({ id, member_id, service, name, linked_at }: LinkedAccount) {
  const holder = useQuery(membersQuery).data?.find((member) => member.id === member_id);
  const unlink = (
    <RemoveButton
      verb="Unlink"
      icon={Unlink}
      name={name}
      list={accountsQuery}
      remove={() => answer(api.DELETE("/api/v1/accounts/{id}", { params: { path: { id } } }))}
    >
      It no longer signs in or speaks for this member. If it may write to a repository on its forge,
      it can still ask for work there, as a guest.
    </RemoveButton>
  );
  return (
    <ListRow icon={AtSign} title={name} aside={unlink}>
      <Facts>
        {member_id === useMember().id ? "Yours" : holder?.name}
        {service}
        <span>
          linked <Ago at={linked_at} />
        </span>
      </Facts>
    </ListRow>
  );
}
