import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { parseAllDocuments } from "yaml";
import { ROOT } from "../../support/hosts.mjs";

const CHART = join(ROOT, "deploy/chart");

export const RUNNERS_ONLY = {
  url: "https://reflex.example.com",
  image: { repository: "registry.example.com/reflex" },
};

export const EVERYTHING = {
  ...RUNNERS_ONLY,
  autoscaling: { enabled: true },
  server: { enabled: true, runtimeClassName: "gvisor" },
  gateway: { enabled: true, runtimeClassName: "gvisor", domain: "previews.example.net" },
  networkPolicy: { ingressNamespace: "traefik" },
};

export function helm(args, values, env = process.env) {
  const options = { input: JSON.stringify(values), encoding: "utf8", stdio: "pipe", env };
  return execFileSync("helm", [...args, CHART, "--values", "-"], options);
}

/** The chart's objects, by kind and part: `Deployment/runner`. */
export function render(values) {
  const objects = parseAllDocuments(helm(["template", "team"], values)).map((it) => it.toJS());
  const key = ({ kind, metadata }) => `${kind}/${metadata.name.replace("team-", "")}`;
  return Object.fromEntries(objects.filter(Boolean).map((it) => [key(it), it]));
}
