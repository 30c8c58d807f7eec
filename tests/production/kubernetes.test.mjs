// The chart as Helm renders it. peers/ installs it in a real control plane, and runs its containers.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { BlockList } from "node:net";
import { join } from "node:path";
import { test } from "node:test";
import { ROOT } from "../support/hosts.mjs";
import { EVERYTHING, helm, render, RUNNERS_ONLY } from "./kubernetes/chart.mjs";
import { KEDA_KINDS } from "./kubernetes/keda.mjs";

test("by default there are only runners, which nothing can reach", () => {
  const objects = render(RUNNERS_ONLY);
  assert.deepEqual(
    Object.keys(objects).sort(),
    ["ConfigMap", "Deployment", "NetworkPolicy", "PodDisruptionBudget"].map((it) => `${it}/runner`),
  );
  const { podSelector, policyTypes, ingress } = objects["NetworkPolicy/runner"].spec;
  assert.deepEqual(
    podSelector.matchLabels,
    objects["Deployment/runner"].spec.template.metadata.labels,
  );
  assert.deepEqual([policyTypes, ingress], [["Ingress", "Egress"], undefined]);
});

test("the rule for egress admits public addresses alone", () => {
  const blocks = render(RUNNERS_ONLY)["NetworkPolicy/runner"].spec.egress.flatMap(
    (it) => it.to ?? [],
  );
  const holds = (address) => (range) => {
    const [list, [start, bits]] = [new BlockList(), range.split("/")];
    const family = (text) => (text.includes(":") ? "ipv6" : "ipv4");
    list.addSubnet(start, Number(bits), family(start));
    return list.check(address, family(address));
  };
  const admits = (address) =>
    blocks.some(
      ({ ipBlock: { cidr, except = [] } }) => holds(address)(cidr) && !except.some(holds(address)),
    );
  const [outer, inner] = [
    ["203.0.113.7", "2001:db8::1"],
    ["10.4.0.1", "172.20.0.1", "192.168.1.1", "100.64.0.1", "169.254.0.1", "fd00::1"],
  ];
  assert.deepEqual([...outer, ...inner].filter(admits), outer);
});

test("KEDA owns the number of runners, and gives each as many jobs as it takes", () => {
  const objects = render({ ...EVERYTHING, runner: { jobs: 3, drainSeconds: 900 } });
  for (const [kind, Model] of Object.entries(KEDA_KINDS))
    new Model(objects[`${kind}/runner`]).validate();
  const { metadata, spec } = objects["Deployment/runner"];
  const { scaleTargetRef, triggers } = objects["ScaledObject/runner"].spec;
  assert.deepEqual([scaleTargetRef.name, spec.replicas], [metadata.name, undefined]);
  assert.equal(triggers[0].metadata.targetValue, "3");
  const { containers, terminationGracePeriodSeconds } = spec.template.spec;
  assert.deepEqual(containers[0].args, ["runner", "--jobs", "3", "--drain-seconds", "900"]);
  assert.ok(terminationGracePeriodSeconds >= 910);
});

test("values stay text, and new settings replace the pods", () => {
  const odd = 'a: "b"\n- é #{{ x }}';
  const objects = render({
    ...RUNNERS_ONLY,
    runner: { env: { ODD: odd }, settings: { "models.toml": odd } },
  });
  const { metadata, spec } = objects["Deployment/runner"].spec.template;
  assert.deepEqual(spec.containers[0].env[0], { name: "ODD", value: odd });
  assert.equal(objects["ConfigMap/runner"].data["models.toml"], odd);
  assert.notDeepEqual(metadata, render(RUNNERS_ONLY)["Deployment/runner"].spec.template.metadata);
});

test("values that cannot work are refused, by name", () => {
  for (const [values, message] of [
    [{ url: "" }, /set `url`/],
    [{ url: "http://reflex.example.com/app" }, /url/],
    [{ image: { repository: "" } }, /set `image.repository`/],
    [{ runner: { replica: 3 } }, /replica/],
    [{ runner: { runtimeClassName: "gvisor" } }, /starts a gVisor for each task/],
    [{ runner: { seccompProfile: { type: "RuntimeDefault" } } }, /seccompProfile/],
    [{ gateway: { enabled: true } }, /set `gateway.domain`/],
    [{ networkPolicy: {} }, /set `networkPolicy.ingressNamespace`/],
    [{ autoscaling: { enabled: true, minReplicas: 30 } }, /minReplicas/],
  ]) {
    assert.throws(() => helm(["template"], { ...EVERYTHING, ...values }), message);
  }
});

test("the image has what the default sandbox has, and the chart is of this release", () => {
  const read = (path) => readFileSync(join(ROOT, path), "utf8");
  const words = (text) => new Set(text.replace(/^#.*/gm, "").match(/[\w@-]+/g));
  const [sandbox, image] = ["sandbox-runner/sandbox/default.Dockerfile", "deploy/Dockerfile"].map(
    read,
  );
  assert.deepEqual([...words(sandbox).difference(words(image))], []);
  const [, version] = /^version = "(.*)"/m.exec(read("Cargo.toml"));
  const [, rust] = /^rust-version = "(.*)"/m.exec(read("Cargo.toml"));
  assert.ok(read("deploy/chart/Chart.yaml").includes(`appVersion: ${version}\n`));
  assert.ok(image.includes(`rust:${rust}-`));
});
