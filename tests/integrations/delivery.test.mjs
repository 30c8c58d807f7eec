// Whatever goes wrong between the two servers, there is one session, one comment and one pull request.

import assert from "node:assert/strict";
import { test } from "node:test";
import { DONE } from "../conformance/fixtures.mjs";
import { withGitHub } from "./fixtures.mjs";
import { EXAMPLES } from "./github/repository.mjs";
import { Refusal } from "./github/routes.mjs";

const PERMISSION = "GET /repos/{owner}/{repo}/collaborators/{username}/permission";
const COMMENT = "POST /repos/{owner}/{repo}/issues/{issue_number}/comments";
const OPEN_PULL = "POST /repos/{owner}/{repo}/pulls";

/** Opens an issue whose webhook is lost, and gives its payload. */
async function lostMention({ github, repo, url }) {
  github.receiver = undefined;
  await repo.openIssue("Refunds", "@reflex add refunds");
  github.receiver = url;
  return github.deliveries.at(-1).payload;
}

async function assertOneOfEach(world) {
  assert.equal((await world.said(1, /is done[^]*pull\/2/)).length, 1);
  assert.deepEqual([(await world.sessions()).length, world.repo.pulls.length], [1, 1]);
}

withGitHub("webhooks", (world) => {
  test("a missed webhook is asked for again, and repeats start nothing more", async () => {
    const { github } = world;
    const payload = await lostMention(world);
    await world.admin.put("forges/github", github.asApp);
    const job = await world.job();
    await Promise.all(Array.from({ length: 8 }, () => github.send("issues", payload)));
    await world.deliver(job);
    await assertOneOfEach(world);
    assert.equal((await world.sessions())[0].status, "completed");
  });

  test("a forged, stale or oversized webhook is refused, and stores nothing", async () => {
    const { github } = world;
    const payload = await lostMention(world);
    const issue = (fields) => ({ ...payload, issue: { ...payload.issue, body: "@reflex wrong", ...fields } });
    assert.equal(await github.send("issues", issue(), undefined, "another secret"), 401);
    assert.equal(await github.send("issues", issue({ created_at: "2020-01-01T00:00:00Z" })), 400);
    assert.equal(await github.send("issues", issue({ padding: "x".repeat(5 << 20) })), 413);
    const unsigned = await fetch(`${world.url}/webhooks/github`, { method: "POST", body: JSON.stringify(issue()) });
    assert.equal(unsigned.status, 401);
    // Had any been stored, this one would count as its repeat.
    assert.equal(await github.send("issues", payload), 202);
    const job = await world.job();
    assert.match(job.task.request.text, /add refunds/);
    await job.finish(DONE);
  });

  test("every published payload is taken without an error", async () => {
    const answers = new Set();
    for (const { name, examples } of EXAMPLES) {
      for (const example of examples) {
        const status = await world.github.send(name, example);
        assert.ok([202, 204].includes(status), `${name} ${example.action}: ${status}`);
        answers.add(status);
      }
    }
    assert.equal(answers.size, 2);
  });

  test("a rate limit is waited out, and an admin sees what is held up", async () => {
    const { github, admin } = world;
    let limitedAt;
    github.intercepts.set(PERMISSION, () => {
      limitedAt = Date.now();
      throw new Refusal(403, "You have exceeded a secondary rate limit", { "retry-after": "3" });
    });
    await world.repo.openIssue("Refunds", "@reflex go");
    const failing = await world.until(async () => (await admin.get("outbox"))[0], "a failing effect");
    assert.match(failing.error, /GitHub is limiting/);
    await admin.post(`outbox/${failing.id}/retry`);
    await (await world.job()).finish(DONE);
    assert.ok(github.calls.findLast((it) => it.route === PERMISSION).at >= limitedAt + 3000);
    await world.until(async () => (await admin.get("outbox")).length === 0, "the outbox to clear");
  });

  test("an answer that is lost after GitHub acted repeats nothing, and a revoked token is replaced", async () => {
    const loseAnswer = (real) => {
      real();
      throw new Refusal(502, "Bad Gateway");
    };
    world.github.intercepts.set(COMMENT, loseAnswer).set(OPEN_PULL, loseAnswer);
    await world.repo.openIssue("Refunds", "@reflex go");
    const job = await world.job();
    world.github.tokens.clear();
    await world.deliver(job);
    await assertOneOfEach(world);
    assert.equal(world.github.intercepts.size, 0);
  });
});

withGitHub(
  "a crash",
  (world) => {
    test("before the session, after the comment and after the pull request loses and repeats nothing", async () => {
      const crashAt = (route) =>
        new Promise((resolve) => {
          world.github.intercepts.set(route, async (real) => {
            const answer = real();
            await world.restart().then(resolve);
            return answer;
          });
        });
      const crashes = [crashAt(PERMISSION), crashAt(COMMENT)];
      await world.repo.openIssue("Refunds", "@reflex go");
      await Promise.all(crashes);
      const crash = crashAt(OPEN_PULL);
      // Whether its last request is answered is up to the crash.
      await world.deliver(await world.job()).catch(async () => {
        await crash;
        await world.deliver(await world.job());
      });
      await crash;
      await assertOneOfEach(world);
    });
  },
  { hosts: ["native"], env: { REFLEX_LEASE_SECONDS: "2" } },
);
