// The chart's containers under Podman, each with the arguments, variables and rights of its manifest.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { chmodSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { client } from "../../support/client.mjs";
import { freePort, launch, until } from "../../support/process.mjs";
import { createShop, IMAGE, learn, podman, SHOP, ULIMITS } from "../containers/support.mjs";
import { EVERYTHING, render } from "../kubernetes/chart.mjs";

const objects = render(EVERYTHING);
const folder = mkdtempSync(join(tmpdir(), "reflex-pods-"));
const secret = () => randomBytes(32).toString("hex");
const secrets = {
  "reflex-server": {
    REFLEX_ADMIN_TOKEN: secret(),
    REFLEX_SECRET_KEY: secret(),
    REFLEX_GATEWAY_SECRET: secret(),
  },
};
const [port, names] = [await freePort(), []];
const url = `http://127.0.0.1:${port}`;
const admin = client(url, secrets["reflex-server"].REFLEX_ADMIN_TOKEN);

after(() => {
  podman("rm", "--force", "--ignore", "--time=0", ...names);
  rmSync(folder, { recursive: true, force: true });
});

/** Only addresses differ from the manifest: the server's is `url`, and `listen` is on loopback. */
function start(key, { list = "containers", listen, flags = [], args = [], confined } = {}) {
  const pod = objects[key].spec.template.spec;
  const [container] = pod[list];
  const name = `reflex-test-${secret().slice(0, 12)}`;
  names.push(name);

  const { runAsUser, runAsGroup, seccompProfile, appArmorProfile } = pod.securityContext;
  const { allowPrivilegeEscalation, readOnlyRootFilesystem, capabilities } =
    container.securityContext;
  const runsc = () => execFileSync("which", ["runsc"], { encoding: "utf8" }).trim();
  const options = [
    ...(pod.runtimeClassName === "gvisor"
      ? [`--runtime=${runsc()}`, "--runtime-flag=network=host"]
      : ["--runtime=runc"]),
    ...["run", "--name", name, "--network=host", `--user=${runAsUser}:${runAsGroup}`],
    ...Object.entries(ULIMITS).map(([limit, most]) => `--ulimit=${limit}=${most}`),
    ...capabilities.drop.map((it) => `--cap-drop=${it}`),
    `--read-only=${readOnlyRootFilesystem}`,
    "--read-only-tmpfs=false",
    !allowPrivilegeEscalation && "--security-opt=no-new-privileges",
    seccompProfile.type === "Unconfined" && !confined && "--security-opt=seccomp=unconfined",
    appArmorProfile?.type === "Unconfined" && "--security-opt=apparmor=unconfined",
  ].filter(Boolean);

  const variables = Object.assign(
    {},
    ...(container.envFrom ?? []).map((it) => secrets[it.secretRef.name]),
  );
  for (const { name, value, valueFrom } of container.env) {
    const source = valueFrom?.secretKeyRef;
    variables[name] = source
      ? secrets[source.name][source.key]
      : value.replace(EVERYTHING.url, url);
  }
  options.push(...Object.entries(variables).map((pair) => `--env=${pair.join("=")}`));

  for (const mount of container.volumeMounts ?? []) {
    const volume = join(folder, `${key.split("/")[1]}-${mount.name}`);
    mkdirSync(volume, { recursive: true });
    chmodSync(volume, 0o777);
    const isSettings = pod.volumes.some((it) => it.name === mount.name && it.configMap);
    const files = Object.entries(isSettings ? objects["ConfigMap/runner"].data : {});
    for (const [file, text] of files) writeFileSync(join(volume, file), text);
    options.push(`--volume=${volume}:${mount.mountPath}${mount.readOnly ? ":ro" : ""}`);
  }

  const own = container.args.map((it) => it.replace(/^0\.0\.0\.0:\d+$/, `127.0.0.1:${listen}`));
  const child = launch("podman", [...options, ...flags, IMAGE, ...own, ...args]);
  const { exec, httpGet } = container.readinessProbe ?? {};
  const probe = async () =>
    exec
      ? podman("exec", name, ...exec.command) || true
      : (await fetch(`http://127.0.0.1:${listen}${httpGet.path}`)).ok;
  const ready = () =>
    until(() => probe().catch(() => false), `${key} to be ready`).catch((error) => {
      throw new Error(`${error.message}:\n${child.output()}`);
    });
  return { ...child, name, ready, grace: pod.terminationGracePeriodSeconds ?? 30 };
}

async function stopsCleanly(pod) {
  podman("stop", `--time=${pod.grace}`, pod.name);
  assert.equal(await pod.exited, 0, pod.output());
}

test("the first container says whether a sandbox can start, and why not", async () => {
  const check = start("Deployment/runner", { list: "initContainers" });
  assert.equal(await check.exited, 0, check.output());
  assert.match(check.output(), /gvisor \(in use\): gVisor starts/);

  const confined = start("Deployment/runner", { list: "initContainers", confined: true });
  assert.equal(await confined.exited, 1, confined.output());
  assert.match(confined.output(), /seccomp and AppArmor profiles/);
});

test("a server under gVisor and a runner prove a correction, drain, and keep the data", async () => {
  const server = start("StatefulSet/server", { listen: port });
  await server.ready();
  assert.match(podman("exec", server.name, "dmesg"), /gVisor/);
  const { token } = await admin.post("runners", { name: "cluster" });
  secrets["reflex-runner"] = { REFLEX_RUNNER_TOKEN: token };
  const flags = [`--volume=${createShop(folder)}:${SHOP}`];
  const runner = start("Deployment/runner", { flags, args: ["--root", SHOP] });
  await runner.ready();
  await learn(admin);

  const { metadata } = objects["ScaledObject/runner"].spec.triggers[0];
  const monitor = await admin.post("tokens", { name: "keda", scopes: ["monitor"] });
  const queue = await client(url, monitor.secret).get(new URL(metadata.url).pathname);
  assert.equal(queue[metadata.valueLocation], 0);

  await stopsCleanly(runner);
  await stopsCleanly(server);
  await start("StatefulSet/server", { listen: port }).ready();
  assert.deepEqual(
    (await admin.get("repositories")).map((it) => it.name),
    ["shop"],
  );
});

test("the gateway starts under gVisor, with no volume and one secret", async () => {
  const gateway = start("Deployment/gateway", { listen: await freePort() });
  await gateway.ready();
  assert.doesNotMatch(podman("exec", gateway.name, "env"), /REFLEX_SECRET_KEY/);
  await stopsCleanly(gateway);
});
