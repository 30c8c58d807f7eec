// The chart, installed in a real control plane.
//
// KEDA_CRDS may name a folder of KEDA's own definitions. Otherwise its kinds take any field here.

import assert from "node:assert/strict";
import { after, before, test } from "node:test";
import { EVERYTHING, helm, render } from "../kubernetes/chart.mjs";
import { startCluster } from "../kubernetes/cluster.mjs";
import { KEDA_KINDS } from "../kubernetes/keda.mjs";

let cluster;
const create = (object, ...flags) =>
  cluster.kubectl(["create", "--validate=strict", "--filename=-", ...flags], object);
const get = (...names) => JSON.parse(cluster.kubectl(["get", "--output=json", ...names]));

function openDefinition(kind) {
  const plural = `${kind.toLowerCase()}s`;
  const schema = {
    openAPIV3Schema: { type: "object", "x-kubernetes-preserve-unknown-fields": true },
  };
  const versions = [{ name: "v1alpha1", served: true, storage: true, schema }];
  return {
    apiVersion: "apiextensions.k8s.io/v1",
    kind: "CustomResourceDefinition",
    metadata: { name: `${plural}.keda.sh` },
    spec: { group: "keda.sh", scope: "Namespaced", names: { kind, plural }, versions },
  };
}

before(async () => {
  cluster = await startCluster();
  if (process.env.KEDA_CRDS) cluster.kubectl(["create", "--filename", process.env.KEDA_CRDS]);
  else Object.keys(KEDA_KINDS).forEach((kind) => create(openDefinition(kind)));
  cluster.kubectl(["wait", "--for=condition=Established", "crd", "--all"]);
  create({
    apiVersion: "node.k8s.io/v1",
    kind: "RuntimeClass",
    metadata: { name: "gvisor" },
    handler: "runsc",
  });
  const labels = { "pod-security.kubernetes.io/enforce": "restricted" };
  create({ apiVersion: "v1", kind: "Namespace", metadata: { name: "strict", labels } });
});
after(() => cluster?.stop());

test("every object is valid, with no unknown field and no warning", () => {
  const items = Object.values(render(EVERYTHING));
  const report = create(
    { apiVersion: "v1", kind: "List", items },
    "--dry-run=server",
    "--warnings-as-errors",
  );
  assert.equal(report.match(/created/g).length, 14);
});

test("an upgrade leaves the number of runners as KEDA set it", () => {
  helm(["install", "team"], EVERYTHING, cluster.env);
  cluster.kubectl(["scale", "deployment/team-runner", "--replicas=7"]);
  const image = { ...EVERYTHING.image, tag: "next" };
  helm(["upgrade", "team"], { ...EVERYTHING, image }, cluster.env);
  const [runner, server] = get("deployment/team-runner", "statefulset/team-server").items;
  assert.equal(runner.spec.replicas, 7);
  for (const { spec } of [runner, server])
    assert.match(spec.template.spec.containers[0].image, /:next$/);
});

test("Pod Security `restricted` objects to nothing but the runner's two profiles", () => {
  const admit = ({ metadata, spec }) => {
    const pod = structuredClone(spec.template.spec);
    for (const claim of spec.volumeClaimTemplates ?? []) {
      pod.volumes.push({
        name: claim.metadata.name,
        persistentVolumeClaim: { claimName: "claim" },
      });
    }
    const object = { apiVersion: "v1", kind: "Pod", metadata: { name: metadata.name }, spec: pod };
    return create(object, "--namespace=strict", "--dry-run=server");
  };
  const objects = render(EVERYTHING);
  assert.match(admit(objects["StatefulSet/server"]), /created/);
  assert.match(admit(objects["Deployment/gateway"]), /created/);
  assert.throws(
    () => admit(objects["Deployment/runner"]),
    /violates PodSecurity.*AppArmor.*seccompProfile/,
  );

  const own = { type: "Localhost", localhostProfile: "reflex" };
  const runner = { seccompProfile: own, appArmorProfile: own };
  assert.match(admit(render({ ...EVERYTHING, runner })["Deployment/runner"]), /created/);
});
