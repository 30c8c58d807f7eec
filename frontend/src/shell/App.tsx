import { useQuery } from "@tanstack/react-query";
import { Compass } from "lucide-react";
import { Link, Redirect, Route, Switch } from "wouter";
import { MemberContext } from "../access/member";
import { Doorway, SignedOut, SignIn } from "../access/SignIn";
import { meQuery } from "../api/queries";
import { TeachPage } from "../learn/TeachPage";
import { MetricsPage } from "../metrics/MetricsPage";
import { RepositoriesPage } from "../repositories/RepositoriesPage";
import { RulePage } from "../rules/RulePage";
import { RulesPage } from "../rules/RulesPage";
import { SessionPage } from "../sessions/SessionPage";
import { SessionsPage } from "../sessions/SessionsPage";
import { EmptyState } from "../ui/EmptyState";
import { Loaded } from "../ui/Loaded";
import { Page } from "../ui/Page";
import { Shell } from "./Shell";

export function App() {
  return (
    <Switch>
      <Route path="/sign-in" component={SignIn} />
      <Route component={Workspace} />
    </Switch>
  );
}

function Workspace() {
  const me = useQuery(meQuery);
  if (!me.data) {
    return me.isPending ? null : (
      <Doorway>
        <Loaded query={me}>{() => <SignedOut />}</Loaded>
      </Doorway>
    );
  }
  return (
    <MemberContext value={me.data}>
      <Shell>
        <Switch>
          <Route path="/">
            <Redirect to="/sessions" replace />
          </Route>
          <Route path="/sessions" component={SessionsPage} />
          <Route path="/sessions/:id">{({ id }) => <SessionPage id={id} />}</Route>
          <Route path="/teach" component={TeachPage} />
          <Route path="/rules" component={RulesPage} />
          <Route path="/rules/:repository/:id">{(params) => <RulePage {...params} />}</Route>
          <Route path="/metrics" component={MetricsPage} />
          <Route path="/repositories" component={RepositoriesPage} />
          <Route component={NotFound} />
        </Switch>
      </Shell>
    </MemberContext>
  );
}

function NotFound() {
  const home = (
    <Link className="button" href="/sessions">
      Go to sessions
    </Link>
  );
  return (
    <Page title="Page not found">
      <EmptyState icon={Compass} title="Nothing is at this address" action={home}>
        The link may be incomplete or out of date.
      </EmptyState>
    </Page>
  );
}
