// Processes die at the worst moments: each disaster waits on a link for the call that sets it off.

import { setTimeout as sleep } from "node:timers/promises";
import { isGit, LEASE_SECONDS } from "./world.mjs";

const isPush = ({ path }) => path.endsWith("/git-receive-pack");
const isFetch = ({ path }) => path.endsWith("/git-upload-pack");
const isInTool = ({ path, body }) => path.endsWith("/events") && body.includes('"tool_started"');
const isAnyReport = ({ path }) => /\/(events|checkpoint|finish)$/.test(path);
const isNewOnForge = (call) => !isGit(call) && call.method === "POST" && /\/(pulls|comments|check-runs)$/.test(call.path);

const unanswered = (strike) => async (call, disasters) => {
  await call.ask().catch(() => {});
  await strike(call, disasters);
};
const answered = (strike) => async (call, disasters) => {
  await call.pass().catch(call.cut);
  await sleep(disasters.chance.below(30));
  await strike(call, disasters);
};
const killRunner = (call, disasters) => disasters.callerOf(call).kill({ alone: disasters.chance.happens(0.5) });
const freezeRunner = (call, disasters) => disasters.callerOf(call).freeze(LEASE_SECONDS * 2000);
const killServer = (_, disasters) => disasters.killServer();

/** The link, the call that it waits for, and what happens then. */
const OF_RUNNERS = {
  "runner killed while a command runs": ["runners", isInTool, answered(killRunner)],
  "runner killed as it fetches": ["forge", isFetch, answered(killRunner)],
  "runner killed after its push": ["forge", isPush, unanswered(killRunner)],
  "runner killed after a report": ["runners", isAnyReport, unanswered(killRunner)],
  "runner frozen past its lease": ["runners", isInTool, answered(freezeRunner)],
};
const OF_THE_SERVER = {
  "server killed after a webhook's answer": ["webhooks", () => true, answered(killServer)],
  "server killed after the forge acted": ["forge", isNewOnForge, unanswered(killServer)],
  "server killed after Slack acted": ["slack", ({ path }) => path.endsWith("postMessage"), unanswered(killServer)],
};

export class Disasters {
  fired = new Map(Object.keys({ ...OF_RUNNERS, ...OF_THE_SERVER }).map((name) => [name, 0]));
  /** All that the server printed, in its earlier lives. */
  serverLogs = [];
  #plan = [];
  #ongoing = new Set();
  #restart = Promise.resolve();

  /** Spreads them over the first three quarters of the stories, so that each finds its call. */
  constructor(world, chance, stories) {
    Object.assign(this, { world, chance });
    for (const [disasters, every] of [[OF_RUNNERS, 50], [OF_THE_SERVER, 200]]) {
      for (let round = 0; round < stories / every; round++) {
        const at = () => chance.below(stories * (stories < every ? 0.3 : 0.75));
        this.#plan.push(...Object.entries(disasters).map(([name, disaster]) => ({ at: at(), name, disaster })));
      }
    }
  }

  /** Lays the traps that are due when this story begins. */
  before(story) {
    for (const { name, disaster: [link, applies, act] } of this.#plan.filter(({ at }) => at === story)) {
      this.world.links[link].trap(applies, async (call) => {
        this.fired.set(name, this.fired.get(name) + 1);
        const ongoing = act(call, this);
        this.#ongoing.add(ongoing);
        await ongoing;
        if (!call.response.writableEnded) call.cut();
      });
    }
  }

  callerOf(call) {
    return this.world.fleet.find((runner) => runner.made(call));
  }

  killServer() {
    const { host } = this.world;
    this.#restart = this.#restart.then(() => {
      this.serverLogs.push(host.process().output());
      return this.world.isStopped || host.restart();
    });
    return this.#restart;
  }

  over() {
    return Promise.all(this.#ongoing);
  }
}
