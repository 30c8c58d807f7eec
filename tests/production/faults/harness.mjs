// Plays many people's requests through a world that keeps failing, and audits what is left.

import { until } from "../../support/process.mjs";
import { allSessions, audit, BROKEN, LOST } from "./audit.mjs";
import { chance } from "./chance.mjs";
import { Disasters } from "./disasters.mjs";
import { Story } from "./story.mjs";

/** More than the runners can take, so that there is always a queue. */
const STORIES_AT_ONCE = 30;

/** `world` has been started with the same `options`. `say` is given lines of progress. */
export async function run(world, { kind, seed, sessions }, say) {
  say(`seed ${seed}: ${sessions} sessions over ${world.fleet.length} runners, on ${kind}`);
  const started = Date.now();
  const disasters = new Disasters(world, chance(seed, "disasters"), sessions);
  const stories = Array.from({ length: sessions }, (_, number) => new Story(world, number, chance(seed, number)));
  const links = Object.values(world.links);
  links.forEach((link) => (link.calm = false));

  const waiting = stories.values();
  async function playOn() {
    for (const story of waiting) {
      disasters.before(story.number);
      await story.play();
      if (story.problem) say(`${story.label}: ${story.problem}`);
      if (story.number % 100 === 99) say(`${story.number + 1} after ${Math.round((Date.now() - started) / 1000)} s`);
    }
  }
  await Promise.all(Array.from({ length: Math.min(STORIES_AT_ONCE, sessions / 2) }, playOn));
  await Promise.all(links.map((link) => link.becalm()));
  await disasters.over();
  const breaches = await settle(world).then(() => [], (error) => [{ promise: LOST, detail: error.message }]);

  const fired = [
    ...Object.entries(world.links).flatMap(([name, link]) => [...link.fired].map(([kind, count]) => [`${name}: ${kind}`, count])),
    ...disasters.fired,
  ];
  for (const [fault, count] of fired) {
    say(`${String(count).padStart(6)}  ${fault}`);
    if (count === 0) breaches.push({ promise: BROKEN, detail: `this fault never fired: ${fault}` });
  }
  breaches.push(...(await audit(world, stories)));

  const logs = [
    ...disasters.serverLogs,
    ...[world.host.process(), ...world.fleet.flatMap((runner) => runner.lives)].map((it) => it.output()),
  ];
  for (const [panic] of logs.join("\n").matchAll(/panicked at.*\n.*/g)) breaches.push({ promise: BROKEN, detail: panic });
  const sum = (counts) => counts.reduce((total, count) => total + count, 0);
  say(
    `${sum(fired.map(([, count]) => count))} faults, ${world.leases.size} turns, ` +
      `${sum(stories.map((it) => it.watcher?.events.length ?? 0))} events watched, ` +
      `${sum(stories.map((it) => it.retries))} sessions retried by hand, ` +
      `${breaches.length} breaches, in ${Math.round((Date.now() - started) / 1000)} s`,
  );
  return { stories, breaches, logs };
}

/** Waits until nothing is queued, running, unacknowledged or failing, and has stayed so a while. */
async function settle({ host: { admin }, sending }) {
  const queries = ["queued", "running"].flatMap((status) => [`&status=${status}`, `&status=${status}&kind=check`]);
  let [busyAt, unfinished] = [Date.now(), []];
  async function isQuiet() {
    const sessions = await Promise.all(queries.map((query) => allSessions(admin, query)));
    unfinished = [...sessions.flat(), ...(await admin.get("outbox")), ...sending];
    if (unfinished.length > 0) busyAt = Date.now();
    await new Promise((done) => setTimeout(done, 500));
    return Date.now() - busyAt > 3000;
  }
  await until(isQuiet, "quiet", 180).catch((error) => {
    throw new Error(`${error.message}: ${JSON.stringify(unfinished).slice(0, 2000)}`);
  });
}
