import { useQuery } from "@tanstack/react-query";
import { Compass } from "lucide-react";
import { Link, Redirect, Route, Switch } from "wouter";
import { MemberContext } from "../access/member";
import { Doorway, SignedOut, SignIn } from "../access/SignIn";
import { meQuery, siteQuery } from "../api/queries";
import type { Member } from "../api/schema";
import { visitQuery } from "../demo/visit";
import { SessionPage } from "../sessions/SessionPage";
import { SessionsPage } from "../sessions/SessionsPage";
import { EmptyState } from "../ui/EmptyState";
import { Loaded } from "../ui/Loaded";
import { onDemand } from "../ui/onDemand";
import { Page } from "../ui/Page";
import { Shell } from "./Shell";

const Join = onDemand(() => import("../access/Join"), null);
const GithubReturn = onDemand(() => import("../access/GithubReturn"), null);
const InboxPage = onDemand(() => import("../sessions/InboxPage"));
const TeachPage = onDemand(() => import("../learn/TeachPage"));
const RulesPage = onDemand(() => import("../rules/RulesPage"));
const RulePage = onDemand(() => import("../rules/RulePage"));
const SkillsPage = onDemand(() => import("../skills/SkillsPage"));
const SkillPage = onDemand(() => import("../skills/SkillPage"));
const RolloutsPage = onDemand(() => import("../rollouts/RolloutsPage"));
const RolloutPage = onDemand(() => import("../rollouts/RolloutPage"));
const CurationPage = onDemand(() => import("../curation/CurationPage"));
const MetricsPage = onDemand(() => import("../metrics/MetricsPage"));
const RecordsPage = onDemand(() => import("../metrics/RecordsPage"));
const SchedulesPage = onDemand(() => import("../schedules/SchedulesPage"));
const SettingsPage = onDemand(() => import("../settings/SettingsPage"));
const WelcomePage = onDemand(() => import("../demo/WelcomePage"));

export function App() {
  return (
    <Switch>
      <Route path="/sign-in" component={SignIn} />
      <Route path="/sign-in/github" component={GithubReturn} />
      <Route path="/join" component={Join} />
      <Route component={Entrance} />
    </Switch>
  );
}

/** Finds out who is there: a member, a visitor of the demo, or nobody. */
function Entrance() {
  const site = useQuery(siteQuery);
  const me = useQuery(meQuery);
  const isVisitor = !!site.data?.demo;
  const visit = useQuery({ ...visitQuery, enabled: isVisitor });
  const member = isVisitor ? visit.data?.member : me.data;
  if (site.data && member) return <Workspace member={member} />;
  const missing = !site.data ? site : isVisitor ? visit : me;
  if (missing.isPending) return null;
  return (
    <Doorway>
      <Loaded<unknown> query={missing}>{() => <SignedOut />}</Loaded>
    </Doorway>
  );
}

function Workspace({ member }: { member: Member }) {
  const isVisitor = member.role === "visitor";
  return (
    <MemberContext value={member}>
      {/* A visitor who has reset, or whose visit has expired, is someone new. */}
      <Shell key={member.id}>
        <Switch>
          <Route path="/">
            {isVisitor ? <WelcomePage /> : <Redirect to="/sessions" replace />}
          </Route>
          <Route path="/inbox" component={InboxPage} />
          <Route path="/new">
            {isVisitor ? <Redirect to="/teach" replace /> : <SessionsPage composing />}
          </Route>
          <Route path="/sessions">{() => <SessionsPage />}</Route>
          <Route path="/sessions/:id/:tab?">{({ id }) => <SessionPage id={id} />}</Route>
          <Route path="/teach" component={TeachPage} />
          <Route path="/memory" component={RulesPage} />
          <Route path="/memory/skills" component={SkillsPage} />
          <Route path="/memory/skills/:id">{({ id }) => <SkillPage id={id} />}</Route>
          <Route path="/memory/rollouts" component={RolloutsPage} />
          <Route path="/memory/rollouts/:id">{({ id }) => <RolloutPage id={id} />}</Route>
          <Route path="/memory/curation" component={CurationPage} />
          <Route path="/memory/:repository/:id">{(params) => <RulePage {...params} />}</Route>
          <Route path="/metrics" component={MetricsPage} />
          <Route path="/metrics/:records">
            {({ records }) => <RecordsPage records={records} />}
          </Route>
          {!isVisitor && <Route path="/schedules" component={SchedulesPage} />}
          {!isVisitor && <Route path="/settings/:tab?" component={SettingsPage} />}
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
