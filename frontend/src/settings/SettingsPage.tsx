import type { ComponentType } from "react";
import { Redirect, useParams } from "wouter";
import { label } from "../ui/format";
import { Page } from "../ui/Page";
import { Tabs } from "../ui/Tabs";
import { Budgets } from "./Budgets";
import { Forges } from "./Forges";
import { Members } from "./Members";
import { Models } from "./Models";
import { Repositories } from "./Repositories";
import { Runners } from "./Runners";
import { Tokens } from "./Tokens";

const VIEWS: Record<string, ComponentType> = {
  repositories: Repositories,
  forges: Forges,
  runners: Runners,
  models: Models,
  budgets: Budgets,
  members: Members,
  tokens: Tokens,
};

export default function SettingsPage() {
  const { tab = "" } = useParams();
  if (!Object.hasOwn(VIEWS, tab)) return <Redirect href="/settings/repositories" replace />;
  const View = VIEWS[tab]!;
  const tabs = Object.keys(VIEWS).map((name) => ({ href: `/settings/${name}`, name: label(name) }));
  return (
    <Page title="Settings">
      <Tabs label="Settings" tabs={tabs} />
      <View />
    </Page>
  );
}
