// Opens and scrolls long sessions and diffs in Chromium, beside short ones and a page of plain text.

import { parseArgs } from "node:util";
import { changed, longDiff, longSession, playRunner } from "../../tests/web/support/played.mjs";
import { createStack } from "../../tests/web/support/stack.mjs";

const { values } = parseArgs({ options: { rounds: { type: "string", default: "3" }, help: { type: "boolean" } } });
if (values.help) {
  console.log("usage: scripts/bench web [--rounds N]");
  process.exit();
}

const SETTLING_MS = 1000;
const FRAMES = 240;
/** 3,600 px a second: a hard spin of the wheel. */
const PIXELS_A_FRAME = 60;
/** At 60 Hz, a frame that takes this long has missed its turn. */
const LATE_MS = 25;

/** Runs in the page, and gives the time of each frame. It turns round at either end. */
async function scroll({ frames, pixels }) {
  const nextFrame = () => new Promise(requestAnimationFrame);
  const room = () => document.documentElement.scrollHeight - innerHeight;
  const times = [];
  for (let last = await nextFrame(), step = pixels; times.length < frames; ) {
    if (scrollY + step < 0 || scrollY + step > room() - 100) step = -step;
    scrollBy(0, step);
    const now = await nextFrame();
    times.push(now - last);
    last = now;
  }
  return times;
}

async function measure(page, { open, shows }) {
  const start = performance.now();
  await open();
  await page.getByText(shows).first().waitFor();
  const opened = performance.now() - start;
  await page.evaluate(() => scrollTo(0, document.documentElement.scrollHeight / 2));
  await page.waitForTimeout(SETTLING_MS);

  // The thread's own time, which other work on the machine does not stretch.
  const devTools = await page.context().newCDPSession(page);
  await devTools.send("Performance.enable", { timeDomain: "threadTicks" });
  const times = await page.evaluate(scroll, { frames: FRAMES, pixels: PIXELS_A_FRAME });
  const { metrics } = await devTools.send("Performance.getMetrics");
  await devTools.detach();
  const work = (1000 * metrics.find(({ name }) => name === "TaskDuration").value) / FRAMES;
  return { opened, times, work, elements: await page.evaluate("document.getElementsByTagName('*').length") };
}

const quantile = (numbers, share) => numbers.toSorted((a, b) => a - b)[Math.floor((numbers.length - 1) * share)];
const mean = (numbers) => numbers.reduce((sum, number) => sum + number) / numbers.length;

const stack = createStack();
await stack.start("native");
const cleanUps = [];
try {
  const page = await stack.signIn({ after: (cleanUp) => cleanUps.push(cleanUp) });
  const runner = await playRunner(stack.host);
  await stack.host.admin.post("repositories", { name: "shop", source: "/srv/shop" });

  async function session(events) {
    const job = await runner.build("shop", "A long task");
    await job.report(events);
    await job.finish({ status: "completed", summary: "Done" });
    return job.path;
  }
  const view = (name, path, shows) => ({ name, shows, open: () => page.goto(path), rounds: [] });
  const diff = async (lines, files) => `${await session([changed("shop", longDiff(lines, files))])}/changes`;
  const long = await session(longSession(50_000));
  const text = longDiff(5000, 1)[0].patch;
  const views = [
    { name: "plain text, 5,000 lines (floor)", shows: "total_0_0", open: () => page.goto("about:blank").then(() => page.setContent(`<pre>${text}</pre>`)), rounds: [] },
    view("500 events", await session(longSession(500)), "That was the last step."),
    view("50,000 events", long, "That was the last step."),
    view("their console", `${long}/console`, "$ pytest tests/test_6250.py"),
    view("diff of 200 lines", await diff(200, 1), "total_0_0"),
    view("diff of 5,000 lines, 1 file", await diff(5000, 1), "total_0_0"),
    view("diff of 5,000 lines, 100 files", await diff(5000, 100), "total_0_0"),
  ];
  for (let round = 0; round < Number(values.rounds); round++) {
    for (const it of views) it.rounds.push(await measure(page, it));
  }

  const timesOf = ({ rounds }) => rounds.flatMap(({ times }) => times);
  const rowOf = (it) => ({
    "open, ms": Math.round(quantile(it.rounds.map(({ opened }) => opened), 0.5)),
    "CPU a frame, ms": Number(mean(it.rounds.map(({ work }) => work)).toFixed(1)),
    "frame p95, ms": Number(quantile(timesOf(it), 0.95).toFixed(1)),
    "late frames, %": Number((100 * mean(timesOf(it).map((time) => Number(time > LATE_MS)))).toFixed(1)),
    "mean frame / floor": Number((mean(timesOf(it)) / mean(timesOf(views[0]))).toFixed(2)),
    elements: Math.max(...it.rounds.map(({ elements }) => elements)),
  });
  console.table(Object.fromEntries(views.map((it) => [it.name, rowOf(it)])));
  for (const cleanUp of cleanUps) await cleanUp();
} finally {
  await stack.stop();
}
