// A real control plane on loopback: etcd and kube-apiserver. It has no node, so no pod runs.

import { execFileSync } from "node:child_process";
import { generateKeyPairSync, randomUUID } from "node:crypto";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { freePort, launch, until } from "../../support/process.mjs";

export async function startCluster() {
  const folder = mkdtempSync(join(tmpdir(), "reflex-cluster-"));
  const file = (name, content) => (writeFileSync(join(folder, name), content), join(folder, name));
  const [clients, peers, port] = [await freePort(), await freePort(), await freePort()];
  const [storage, token] = [`http://127.0.0.1:${clients}`, randomUUID()];
  const { privateKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
  const key = file("key.pem", privateKey.export({ type: "sec1", format: "pem" }));

  const etcd = launch("etcd", [
    `--data-dir=${folder}/etcd`,
    `--listen-client-urls=${storage}`,
    `--advertise-client-urls=${storage}`,
    `--listen-peer-urls=http://127.0.0.1:${peers}`,
  ]);
  const server = launch("kube-apiserver", [
    `--etcd-servers=${storage}`,
    "--bind-address=127.0.0.1",
    "--advertise-address=127.0.0.1",
    "--endpoint-reconciler-type=none",
    `--secure-port=${port}`,
    `--cert-dir=${folder}`,
    `--token-auth-file=${file("tokens.csv", `${token},admin,admin,system:masters\n`)}`,
    "--service-account-issuer=https://cluster.test",
    `--service-account-key-file=${key}`,
    `--service-account-signing-key-file=${key}`,
    "--service-cluster-ip-range=10.0.0.0/24",
    // No controller makes the default service account.
    "--disable-admission-plugins=ServiceAccount",
  ]);

  const cluster = {
    server: `https://127.0.0.1:${port}`,
    "certificate-authority": join(folder, "apiserver.crt"),
  };
  const settings = {
    clusters: [{ name: "test", cluster }],
    users: [{ name: "test", user: { token } }],
    contexts: [{ name: "test", context: { cluster: "test", user: "test" } }],
    "current-context": "test",
  };
  const env = {
    PATH: process.env.PATH,
    HOME: folder,
    KUBECONFIG: file("config", JSON.stringify(settings)),
  };
  const kubectl = (args, object) =>
    execFileSync("kubectl", args, {
      env,
      input: JSON.stringify(object),
      encoding: "utf8",
      stdio: "pipe",
    });
  const isReady = () => (async () => kubectl(["get", "--raw=/readyz"]))().catch(() => false);
  const stop = async () => {
    await Promise.all([server, etcd].map((child) => child.stop("SIGKILL")));
    rmSync(folder, { recursive: true, force: true });
  };
  await server
    .waitFor(/Serving securely/)
    .then(() => until(isReady, "kube-apiserver", 120))
    .catch(async (error) => {
      await stop();
      throw error;
    });
  return { env, kubectl, stop };
}
