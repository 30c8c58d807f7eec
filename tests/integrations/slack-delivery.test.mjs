// Whatever goes wrong between Slack and the server, there is one session and one of each message.

import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { randomBytes } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { assertRefused, DONE } from "../conformance/fixtures.mjs";
import { environment, REFLEX as BINARY, startHost } from "../support/hosts.mjs";
import { PUBLIC_URL } from "./fixtures.mjs";
import { REFLEX } from "./slack/channel.mjs";
import { conform } from "./slack/contract.mjs";
import { CONTRIBUTOR, plan, withSlack } from "./slack/fixtures.mjs";
import { Refusal } from "./slack/methods.mjs";
import { FakeSlack } from "./slack/server.mjs";

const POST = "chat.postMessage";
const REQUEST = "build repo:shop refunds";
const times = (count, send) => Promise.all(Array.from({ length: count }, send));

/** One session, with its card and its result. */
async function assertOneOfEach(world) {
  await world.posted(/is done\s+Done/);
  await world.until(async () => (await world.admin.get("outbox")).length === 0, "the outbox to clear");
  assert.deepEqual([(await world.sessions()).length, world.channel.posts.length], [1, 2]);
}

withSlack("deliveries from Slack", (world) => {
  test("a forged, stale or oversized request is refused, and stores nothing", async () => {
    const { slack, channel } = world;
    const good = channel.commandBody(CONTRIBUTOR, REQUEST);
    const bad = good.replace("refunds", "wrong");
    assert.equal((await slack.send(bad, { secret: "another secret" })).status, 401);
    assert.equal((await slack.send(bad, { at: Date.now() - 360_000 })).status, 400);
    assert.equal((await slack.send(bad, { at: Date.now() + 360_000 })).status, 400);
    assert.equal((await slack.send(`${bad}&padding=${"x".repeat(1 << 20)}`)).status, 413);
    assert.equal((await fetch(`${world.url}/webhooks/slack`, { method: "POST", body: bad })).status, 401);
    // Had any been stored, these would count as its repeats.
    await times(6, () => slack.send(good));
    const job = await world.job();
    assert.equal(job.task.request.text, "refunds");
    await job.finish(DONE);
    await assertOneOfEach(world);
  });

  test("Slack's own probes are answered", async () => {
    const { body } = await world.slack.send(JSON.stringify({ type: "url_verification", challenge: "a<b" }));
    assert.deepEqual(JSON.parse(body), { challenge: "a<b" });
    assert.equal((await world.slack.send("ssl_check=1&token=unused")).status, 200);
  });

  test("a reply that overtakes its mention is heard, and repeats count once", async () => {
    const { channel } = world;
    const mention = channel.add({ user: CONTRIBUTOR, text: `${REFLEX} ${REQUEST}` });
    const reply = await channel.say(CONTRIBUTOR, "In cents", mention);
    await times(4, () => channel.deliver(mention));
    await times(4, () => channel.deliver(reply));
    await channel.say(CONTRIBUTOR, "Last", mention);
    const { id } = await world.until(async () => (await world.sessions())[0], "a session");
    const heard = [];
    for await (const { body } of world.admin.events(id)) {
      if (body.type === "person_said" && heard.push(body.message.text) && heard.at(-1) === "Last") break;
    }
    assert.deepEqual([heard, (await world.sessions()).length], [["In cents", "Last"], 1]);
  });

  test("a press that is sent again, or made twice, decides once", async () => {
    const { channel, slack } = world;
    await channel.command(CONTRIBUTOR, REQUEST);
    await (await world.job()).finish(plan("Plan"));
    const proposal = structuredClone(await world.posted(/\[Approve\]/));
    const press = channel.pressBody(CONTRIBUTOR, proposal, "Approve");
    await times(4, () => slack.send(press));
    await channel.press(CONTRIBUTOR, proposal, "Reject");
    await world.told(CONTRIBUTOR, /not waiting for a decision/);
    await (await world.job()).finish(DONE);
    assert.equal(channel.notices.length, 1);
  });

  test("a rate limit is waited out, and an admin sees what Slack refuses", async () => {
    const { slack, admin } = world;
    let limitedAt;
    slack.intercepts.set(POST, () => {
      limitedAt = Date.now();
      slack.intercepts.set(POST, () => {
        throw new Refusal("not_in_channel");
      });
      throw new Refusal("ratelimited", 429, { "retry-after": "2" });
    });
    await world.channel.command(CONTRIBUTOR, REQUEST);
    await (await world.job()).finish(DONE);
    const failing = async () => (await admin.get("outbox")).some((it) => /not_in_channel.*Invite/.test(it.error));
    await world.until(failing, "a failing effect");
    assert.deepEqual(slack.calls.filter((it) => it.method === POST && it.at > limitedAt && it.at < limitedAt + 2000), []);
    await assertOneOfEach(world);
  });

  test("an answer that is lost after Slack posted repeats nothing", async () => {
    const { slack, channel } = world;
    const lose = (refusal, next) => (real) => {
      real();
      if (next) slack.intercepts.set(POST, next);
      throw refusal;
    };
    slack.intercepts.set(POST, lose(new Refusal("bad_gateway", 502), lose(new Refusal("internal_error"))));
    await channel.command(CONTRIBUTOR, REQUEST);
    await (await world.job()).finish(DONE);
    await assertOneOfEach(world);
    assert.equal(slack.intercepts.size, 0);
  });
});

const SIGNING_SECRET = randomBytes(16).toString("hex");

withSlack(
  "a Slack server's life",
  (world) => {
    const reflex = (args, input) =>
      new Promise((resolve) => {
        const env = environment({ REFLEX_SERVER: world.url, REFLEX_TOKEN: world.adminToken });
        const done = (error, stdout, stderr) => resolve({ code: error?.code ?? 0, output: stdout + stderr });
        execFile(BINARY, args, { env }, done).stdin.end(input);
      });

    test("a crash before the session, after the card and after the result loses and repeats nothing", async () => {
      const { slack, channel } = world;
      const crashAt = (method, meanwhile) =>
        new Promise((resolve) => {
          slack.intercepts.set(method, async (real) => {
            const answer = real();
            await world.restart().then(meanwhile).then(resolve);
            return answer;
          });
        });
      // The server has yet to learn that this is its own thread.
      const reply = () => channel.say(CONTRIBUTOR, "In cents", channel.posts[0]);
      const crashes = [crashAt("conversations.info"), crashAt(POST, reply)];
      await channel.command(CONTRIBUTOR, REQUEST).catch(() => {});
      await Promise.all(crashes);
      const { id } = (await world.sessions())[0];
      for await (const { body } of world.admin.events(id)) if (body.type === "person_said") break;

      const crash = crashAt(POST);
      await (await world.job()).finish(DONE).catch(() => {});
      await crash;
      await assertOneOfEach(world);
    });

    test("`reflex setup slack` gives the manifest and takes credentials as they are pasted", async () => {
      const { slack, admin, data } = world;
      const manifest = JSON.parse((await reflex(["setup", "slack", "--manifest"])).output);
      conform("AppsManifestCreateArguments", { manifest });
      assert.equal(manifest.settings.interactivity.request_url, `${PUBLIC_URL}/webhooks/slack`);

      await admin.delete("slack");
      assert.equal((await slack.send("ssl_check=1")).status, 404);
      const pasted = `\ufeff${slack.token} \r\n${slack.signingSecret}\r\n`;
      const { code, output } = await reflex(["setup", "slack", "--api-url", `${slack.url}/api`], pasted);
      assert.deepEqual([code, /Connected to Shop as @reflex/.test(output)], [0, true], output);
      assert.deepEqual(JSON.parse(new URL(/https:\/\/api.slack\S+/.exec(output)[0]).searchParams.get("manifest_json")), manifest);
      assert.match(await world.channel.command(CONTRIBUTOR, "status"), /Your latest sessions/);

      const files = readdirSync(data).filter((name) => name.startsWith("reflex.db"));
      const stored = files.map((name) => readFileSync(join(data, name), "latin1")).join("");
      assert.deepEqual([slack.team, slack.token, slack.signingSecret].map((it) => stored.includes(it)), [true, false, false]);
    });

    test("a wrong credential changes nothing, and doctor finds a missing scope", async () => {
      const { slack, admin } = world;
      const connect = (fields) => admin.request("PUT", "slack", { ...slack.asApp, ...fields });
      await assertRefused(connect({ token: "xapp-1" }), 400, "invalid_request", /Bot User OAuth Token/);
      await assertRefused(connect({ token: "xoxb-wrong" }), 502, "upstream", /invalid_auth/);
      await assertRefused(connect({ signing_secret: undefined }), 400, "invalid_request", /signing_secret/);
      assert.match((await reflex(["doctor"])).output, /✓ @reflex's token works/);
      slack.scopes = slack.scopes.filter((it) => it !== "files:read");
      await assertRefused(connect(), 400, "invalid_request", /lacks files:read/);
      const { code, output } = await reflex(["doctor"]);
      assert.deepEqual([code, /✗ The Slack app lacks files:read/.test(output)], [1, true], output);
    });

    test("REFLEX_SLACK_SIGNING_SECRET verifies before anything is connected", async (t) => {
      const [host, slack] = [await startHost("native", { env: { REFLEX_SLACK_SIGNING_SECRET: SIGNING_SECRET } }), new FakeSlack()];
      t.after(() => host.stop());
      slack.receiver = host.url;
      const probe = JSON.stringify({ type: "url_verification", challenge: "a" });
      assert.deepEqual([(await slack.send(probe, { secret: SIGNING_SECRET })).status, (await slack.send(probe)).status], [200, 401]);
      await assertRefused(host.admin.request("GET", "slack/manifest"), 409, "conflict", /REFLEX_PUBLIC_URL/);
    });
  },
  { hosts: ["native"], env: { REFLEX_LEASE_SECONDS: "2" } },
);
