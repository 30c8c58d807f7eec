// The Worker, with a runner on Cloudflare Containers that starts when a job waits.

import { DurableObject } from "cloudflare:workers";
import Application from "../../functions/cloudflare/build/index.js";

export { Topic } from "../../functions/cloudflare/build/index.js";

const IDLE_SECONDS = 600;
/** A visitor's branches are on the runner's disk, so it outlasts the two hours of a visit. */
const DEMO_IDLE_SECONDS = 7200;
const WATCH_MS = 60_000;
/** A runner that cannot start is not tried again at every request. */
const RESTART_MS = 10_000;
const SIGTERM = 15;

export default class extends Application {
  async fetch(request) {
    const response = await super.fetch(request);
    const mayQueue = request.method !== "GET" && response.ok;
    const isFromRunner = new URL(request.url).pathname.startsWith("/api/v1/runner/");
    if (mayQueue && !isFromRunner) this.ctx.waitUntil(wakeIfNeeded(this.env));
    return response;
  }

  /** Catches the jobs that no request was seen to queue: those of webhooks, schedules and lost leases. */
  async scheduled(event) {
    await super.scheduled(event);
    await wakeIfNeeded(this.env);
  }
}

async function wakeIfNeeded(env) {
  const waiting = await env.DB.prepare("SELECT 1 FROM jobs WHERE state = 'queued' LIMIT 1").first();
  if (waiting) await env.RUNNER.getByName("runner").wake();
}

export class Runner extends DurableObject {
  #startedAt = 0;

  async wake() {
    const { container } = this.ctx;
    if (container.running || Date.now() - this.#startedAt < RESTART_MS) return;
    const demoToken = this.env.REFLEX_DEMO_RUNNER_TOKEN;
    // The Worker's own secrets stay out. RUNNER_X reaches the runner as X.
    const passed = Object.entries(this.env)
      .filter(([name]) => name.startsWith("RUNNER_"))
      .map(([name, value]) => [name.slice("RUNNER_".length), String(value)]);
    const env = { ...Object.fromEntries(passed), REFLEX_SERVER: this.env.REFLEX_PUBLIC_URL };
    if (demoToken) env.REFLEX_RUNNER_TOKEN = demoToken;
    if (!env.REFLEX_RUNNER_TOKEN) {
      return console.warn(
        "a job waits, and the runner needs the secret RUNNER_REFLEX_RUNNER_TOKEN",
      );
    }
    const idle = String(demoToken ? DEMO_IDLE_SECONDS : IDLE_SECONDS);
    const command = [
      "reflex",
      "runner",
      "--exit-when-idle",
      idle,
      ...(demoToken ? ["--demo"] : []),
    ];
    this.#startedAt = Date.now();
    const [image, instance] = [container.images.runner, demoToken ? "standard-1" : "standard-3"];
    const entrypoint = ["tini", "--", ...command];
    container.start({ image, instance, entrypoint, env, enableInternet: true });
    await this.ctx.storage.put("image", image);
    await this.alarm();
  }

  /** Cloudflare stops a container whose object is idle. The runner says itself when it is done. */
  async alarm() {
    const { container, storage } = this.ctx;
    if (!container.running) return;
    await storage.setAlarm(Date.now() + WATCH_MS);
    await container.setInactivityTimeout(5 * WATCH_MS);
    // After an upgrade the old runner hands back its jobs, and those start a new one.
    if ((await storage.get("image")) !== container.images.runner) container.signal(SIGTERM);
  }
}
