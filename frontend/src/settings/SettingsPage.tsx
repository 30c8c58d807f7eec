import type { ComponentType } from "react";
import { Redirect, useParams } from "wouter";
import { useMember } from "../access/member";
import { label } from "../ui/format";
import { Page } from "../ui/Page";
import { Tabs } from "../ui/Tabs";
import { Accounts } from "./Accounts";
import { Audit } from "./Audit";
import { Budgets } from "./Budgets";
import { Forges } from "./Forges";
import { Members } from "./Members";
import { Models } from "./Models";
import { Repositories } from "./Repositories";
import { Retention } from "./Retention";
import { Runners } from "./Runners";
import { Sources } from "./Sources";
import { Slack } from "./Slack";
import { Tokens } from "./Tokens";
import { Webhooks } from "./Webhooks";

const VIEWS: Record<string, ComponentType> = {
  repositories: Repositories,
  forges: Forges,
  slack: Slack,
  webhooks: Webhooks,
  runners: Runners,
  models: Models,
  sources: Sources,
  budgets: Budgets,
  retention: Retention,
  members: Members,
  accounts: Accounts,
  tokens: Tokens,
  audit: Audit,
};
const FOR_ADMINS = new Set(["webhooks", "audit", "sources"]);

export default function SettingsPage() {
  const { tab = "" } = useParams();
  const isAdmin = useMember().role === "admin";
  const names = Object.keys(VIEWS).filter((name) => isAdmin || !FOR_ADMINS.has(name));
  if (!names.includes(tab)) return <Redirect href="/settings/repositories" replace />;
  const View = VIEWS[tab]!;
  const tabs = names.map((name) => ({ href: `/settings/${name}`, name: label(name) }));
  return (
    <Page title="Settings">
      <Tabs label="Settings" tabs={tabs} />
      <View />
    </Page>
  );
}
