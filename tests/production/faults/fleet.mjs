// Real runners, each with its own data and temporary folders, which come back when they are killed.

import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { KEY } from "../../models/model.mjs";
import { environment, REFLEX } from "../../support/hosts.mjs";
import { launch } from "../../support/process.mjs";

class Runner {
  /** Each process that it has been. */
  lives = [];
  /** Those that ended when nobody had killed them. */
  crashes = [];

  constructor(name, token, folder, server, settings) {
    Object.assign(this, { name, token, data: join(folder, "data"), temporary: join(folder, "tmp") });
    mkdirSync(this.temporary, { recursive: true });
    this.args = ["runner", "--server", server, "--data", this.data];
    this.env = environment({
      REFLEX_RUNNER_TOKEN: token,
      REFLEX_MODEL_SETTINGS: settings,
      OPENAI_API_KEY: KEY,
      TMPDIR: this.temporary,
      GIT_HTTP_USER_AGENT: `git/${name}`,
    });
    this.#start();
  }

  made({ headers }) {
    return headers.authorization === `Bearer ${this.token}` || headers["user-agent"] === `git/${this.name}`;
  }

  /** `alone` spares its children, as the kernel does when memory runs out. */
  async kill({ alone }) {
    const life = this.lives.at(-1);
    if (life.isKilled) return;
    life.isKilled = true;
    if (alone) process.kill(life.pid, "SIGKILL");
    await (alone ? life.exited : life.stop("SIGKILL"));
    if (!this.isRetired) this.#start();
  }

  async freeze(milliseconds) {
    const life = this.lives.at(-1);
    void life.stop("SIGSTOP");
    await sleep(milliseconds);
    void life.stop("SIGCONT");
  }

  stop() {
    this.isRetired = true;
    return this.kill({ alone: false });
  }

  #start() {
    const life = launch(REFLEX, this.args, this.env);
    this.lives.push(life);
    void life.exited.then(() => {
      if (!life.isKilled) this.crashes.push(life.output().slice(-1000));
      life.isKilled = true;
    });
  }
}

export async function startFleet(host, count, { server, model }) {
  const settings = join(host.scratch, "models.toml");
  const lines = ['use.default = "openai/scripted"', 'use.learn = "none"', `providers.openai.url = "${model}/v1"`];
  writeFileSync(settings, lines.join("\n"));
  const fleet = [];
  for (let number = 1; number <= count; number++) {
    const name = `runner-${number}`;
    const { token } = await host.admin.post("runners", { name });
    fleet.push(new Runner(name, token, join(host.scratch, name), server, settings));
  }
  return fleet;
}
