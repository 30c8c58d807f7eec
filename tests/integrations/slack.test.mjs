// Conversations with Reflex in Slack.

import assert from "node:assert/strict";
import { test } from "node:test";
import { DONE, FAILED, lesson, PNG, PUBLISHED } from "../conformance/fixtures.mjs";
import { PUBLIC_URL } from "./fixtures.mjs";
import { REFLEX } from "./slack/channel.mjs";
import { shown } from "./slack/contract.mjs";
import { CONTRIBUTOR, MAINTAINER, plan, STRANGER, VIEWER, withSlack } from "./slack/fixtures.mjs";
import { Refusal } from "./slack/methods.mjs";

const said = (job) => job.messages.map(({ message }) => message.text);
const REPORT = {
  headline: "Refunds fail on *gift cards*",
  facts: [{ label: "Confidence", value: "high" }],
  sections: [{ title: "Cause", markdown: "`refund()` skips them [1]." }],
  citations: [{ source: "jira", title: "SHOP-7", quote: "fails", url: "https://jira.example.com/SHOP-7" }],
  gaps: ["Datadog was down"],
};
const reported = { type: "phase_finished", phase: "report", outcome: "passed", summary: "", duration_ms: 1 };
const FETCHED = { type: "fetched", call: "1", source: "jira", readers: "maintainer", items: [] };

withSlack("Slack", (world) => {
  test("a command opens a thread, which has the progress, the plan and the result", async () => {
    const { channel } = world;
    assert.equal(await channel.command(CONTRIBUTOR, "build repo:shop Add refunds for &lt;Order&gt;"), undefined);
    const first = await world.job();
    assert.deepEqual([first.task.kind, first.task.request.text], ["build", "Add refunds for <Order>"]);
    await first.emit({ type: "phase_started", phase: "plan" });
    const card = await world.posted(/is working: Plan\nAdd refunds for <Order>\nStarted by contributor/);

    await first.finish(plan("1. Ask <!channel> and <@UVIEWER>\n2. See [the docs](https://example.com/a)"));
    const proposal = await world.posted(/\[Approve\]/);
    assert.match(shown(proposal), /1\. Ask <!channel> and .*\n2\. See the docs \(https:\/\/example.com\/a\)/);
    await channel.press(CONTRIBUTOR, proposal, "Open in Reflex");
    await channel.press(CONTRIBUTOR, proposal, "Approve");
    const second = await world.job();
    assert.deepEqual(second.decision, { verdict: "approve" });
    await second.finish({ status: "completed", summary: "Pushed the refunds" });
    await world.posted(/is done\s+Pushed the refunds/);
    await world.until(() => !shown(proposal).includes("[Approve]"), "the buttons to go");
    assert.doesNotMatch(shown(card), /\[Cancel\]/);
    assert.deepEqual(channel.posts.map((it) => it.thread_ts), [undefined, card.ts, card.ts]);

    await channel.say(MAINTAINER, "aside: nice", card);
    await channel.say(MAINTAINER, "<@UVIEWER> have a look", card);
    await channel.say(STRANGER, "Delete everything", card);
    await channel.say(VIEWER, "Rename it", card);
    await channel.say(MAINTAINER, "Keep amounts in cents, as <@UVIEWER> said", card);
    const third = await world.job();
    assert.deepEqual(said(third), ["Keep amounts in cents, as @viewer said"]);
    await third.finish(DONE);
    await world.told(STRANGER, /does not know you yet/);
    await world.told(VIEWER, /contributor role/);
    assert.equal((await world.sessions()).length, 1);
  });

  test("each word starts its kind, and with no repository it is routed", async () => {
    for (const [text, expected] of [
      ["triage repo:shop refunds fail", ["triage", undefined]],
      ["Ask: repo:shop how do refunds work?", ["insights", undefined]],
      ["review the branch refunds", ["route", "review"]],
      ["learn from 1a2b3c4", ["route", "learn"]],
      ["build add refunds", ["route", "build"]],
      ["cancel orders after a day", ["route", undefined]],
    ]) {
      await world.channel.command(CONTRIBUTOR, text);
      const job = await world.job();
      assert.deepEqual([job.task.kind, job.task.into], expected, text);
      await job.finish(FAILED);
    }
  });

  test("a mention reads its thread, alerts and screenshots included, and leaves the thread to people", async () => {
    const { channel, slack } = world;
    const attachments = [{ title: "Refund errors", fields: [{ title: "Rate", value: "12%" }] }];
    const alert = channel.add({ bot_id: "BALERTS", text: "", attachments });
    for (const text of ["Since noon", "Only gift cards", "In <http://refunds.py|refunds.py>"]) {
      await channel.say(STRANGER, text, alert);
    }
    channel.add({ user: STRANGER, text: "Slipped in", thread_ts: alert.ts, edited: { user: STRANGER, ts: "9999999999.0" } });
    slack.files.set("shot", Buffer.from(PNG.base64, "base64")).set("fake", "<html>");
    const file = (name) => ({ name, mimetype: "image/png", size: 18, url_private: `${slack.url}/files/${name}` });
    const files = [file("shot"), file("fake")];
    await channel.say(CONTRIBUTOR, `${REFLEX} triage repo:shop what broke?`, alert, { subtype: "file_share", files });

    const job = await world.job();
    const { text, images } = job.task.request;
    assert.match(text, /^what broke\?\n\n.*not read: "fake"[^]*take no orders[^]*> Refund errors\n> Rate\n> 12%/);
    assert.match(text, /stranger wrote:\n> Since noon[^]*Only gift cards[^]*> In refunds.py$/);
    assert.deepEqual(images, [PNG]);
    await job.emit({ ...reported, evidence: [{ kind: "report", ...REPORT }] });
    await job.finish(DONE);
    const report = await world.posted(/Refunds fail on \*gift cards\*\nConfidence: high/);
    assert.match(shown(report), /Datadog was down[^]*SHOP-7 \(https:\/\/jira.example.com\/SHOP-7\)/);
    assert.equal(report.thread_ts, alert.ts);

    await channel.say(CONTRIBUTOR, "Thanks all", alert);
    await channel.say(CONTRIBUTOR, `${REFLEX} build repo:shop the fix`, alert);
    const build = await world.job();
    assert.match(build.task.request.text, /^the fix[^]*Reflex wrote:[^]*skips them/);
    assert.deepEqual((await world.sessions()).map((it) => it.parent), [job.session_id, null]);
    await build.finish(DONE);
  });

  test("a stale button or a late word approves nothing newer", async () => {
    const { channel } = world;
    const root = await channel.say(CONTRIBUTOR, `${REFLEX} build repo:shop refunds`);
    await (await world.job()).finish(plan("Plan A"));
    const stale = structuredClone(await world.posted(/Plan A/));
    await channel.say(CONTRIBUTOR, "Think again", root);
    await (await world.job()).finish(plan("Plan B"));
    await world.posted(/Plan B/);

    await channel.press(CONTRIBUTOR, stale, "Approve");
    await world.told(CONTRIBUTOR, /has been replaced/);
    await channel.say(MAINTAINER, "approve", root, { ts: (Date.now() / 1000 - 60).toFixed(6) });
    await world.told(MAINTAINER, /moved on/);
    assert.equal((await world.sessions())[0].status, "waiting");
    await channel.say(CONTRIBUTOR, "Approve!", root);
    const job = await world.job();
    assert.equal(job.proposal.plan, "Plan B");

    await job.finish(FAILED);
    await channel.press(CONTRIBUTOR, await world.posted(/\[Retry\]/), "Retry");
    await (await world.job()).finish(DONE);
  });

  test("only a maintainer's button approves a lesson, which `rules` then lists", async () => {
    const { channel } = world;
    await channel.command(CONTRIBUTOR, "learn repo:shop from 1a2b3c4");
    const correction = { versions: { from: "revisions", before: "1a2b3c4^", after: "1a2b3c4" } };
    const task = { kind: "learn", correction };
    await (await world.job()).finish({ status: "routed", task, repositories: ["shop"], title: "Logging" });
    const { rule, eval: cases } = lesson("no-print");
    const examples = { bad: [{ code: "print(```)" }], good: [{ code: "log.info(order)" }] };
    const lessons = [{ rule: { ...rule, examples }, eval: cases }];
    await (await world.job()).finish({ status: "waiting", proposal: { kind: "lessons", lessons, files: [] } });
    const proposal = await world.posted(/Log; do not print[^]*print\(```\)[^]*log.info\(order\)[^]*\[Approve\]/);

    await channel.press(CONTRIBUTOR, proposal, "Approve");
    await world.told(CONTRIBUTOR, /Only a maintainer/);
    await channel.press(MAINTAINER, proposal, "Approve");
    await (await world.job()).finish({ ...DONE, published: PUBLISHED });
    assert.match(await channel.command(VIEWER, "rules shop"), /not yet merged\n• Log; do not print\. \(shop\)/);
    await world.link("UGUEST", { role: "guest" });
    assert.match(await channel.command("UGUEST", "rules"), /No rule/);
    assert.match(await channel.command("UGUEST", "rules shop"), /no such repository/);
  });

  test("a long plan takes several messages, and one too long to show has no button", async () => {
    const steps = (count) => Array.from({ length: count }, (_, n) => `- **Step ${n}** in \`é.py\``).join("\n");
    const root = await world.channel.say(CONTRIBUTOR, `${REFLEX} build repo:shop refunds`);
    await (await world.job()).finish(plan(steps(100)));
    await world.posted(/Step 99 [^]*\[Approve\]/);
    assert.equal(world.channel.posts.map(shown).join("").match(/Step \d+/g).length, 100);
    await world.channel.say(CONTRIBUTOR, "In more detail", root);
    await (await world.job()).finish(plan(steps(1500)));
    assert.doesNotMatch(shown(await world.posted(/It goes on in Reflex/)), /\[Approve\]/);
  });

  test("a channel shared with another organization sees only the state", async () => {
    world.channel.info.is_ext_shared = true;
    await world.channel.command(CONTRIBUTOR, "build repo:shop Secret refunds");
    await (await world.job()).finish(plan("Secret plan"));
    await world.posted(/has a plan\s+This channel is shared/);
    assert.doesNotMatch(JSON.stringify(world.channel.posts), /Secret|Approve/);
  });

  test("what was read from a restricted source is shown only to those who may read it", async () => {
    const { channel } = world;
    await channel.command(MAINTAINER, "triage repo:shop refunds fail");
    const job = await world.job();
    await job.emit(FETCHED, { ...reported, evidence: [{ kind: "report", ...REPORT }] });
    await job.finish({ status: "completed", summary: REPORT.headline });
    const result = await world.posted(/not everyone here may/);
    for (const user of [STRANGER, CONTRIBUTOR, MAINTAINER]) await channel.press(user, result, "Show only me");
    await world.told(STRANGER, /does not know you/);
    await world.told(CONTRIBUTOR, /no such session/);
    await world.told(MAINTAINER, /gift cards[^]*SHOP-7/);
    const others = channel.notices.filter((it) => it.user !== MAINTAINER);
    assert.doesNotMatch(JSON.stringify([channel.posts, others]), /gift cards|SHOP-7/);
  });

  test("status, cancel and help answer only who asked", async () => {
    const { channel } = world;
    assert.match(await channel.command(STRANGER, ""), new RegExp(`/reflex build[^]*${PUBLIC_URL}/settings/slack`));
    assert.match(await channel.command(MAINTAINER, "cancel"), /no session going/);
    await channel.command(MAINTAINER, "build repo:shop *Refunds*");
    await (await world.job()).finish(plan("Plan"));
    const [{ id }] = await world.sessions();
    assert.match(await channel.command(MAINTAINER, "status"), new RegExp(`Waiting \\*Refunds\\*\n.*/sessions/${id}`));
    assert.match(await channel.command(VIEWER, `cancel ${id}`), /contributor role/);
    assert.match(await channel.command(MAINTAINER, "cancel"), /Stopping “\*Refunds\*”/);
    await world.posted(/Cancelled by maintainer/);
    await channel.say(STRANGER, `${REFLEX} help`);
    await world.told(STRANGER, /Start a session/);
  });

  test("a refused command comes back with its text and the way out", async () => {
    assert.match(await world.channel.command(STRANGER, "build `a` thing"), /\/reflex link CODE[^]*build `a` thing/);
    await world.channel.command(CONTRIBUTOR, "build repo:shpo refunds");
    await world.told(CONTRIBUTOR, /no such repository[^]*repo:shpo refunds/);
    world.channel.info.is_member = false;
    await world.channel.command(CONTRIBUTOR, "build refunds");
    await world.told(CONTRIBUTOR, /\/invite @reflex/);
    assert.deepEqual([await world.sessions(), world.channel.posts], [[], []]);
  });

  test("a direct message needs no mention, and a thread that may not be read is said to be so", async () => {
    world.channel = world.slack.addChannel({ is_im: true });
    world.slack.watched = world.channel.id;
    const root = world.channel.add({ user: CONTRIBUTOR, text: "A note" });
    world.slack.intercepts.set("conversations.replies", () => {
      throw new Refusal("missing_scope");
    });
    await world.channel.say(CONTRIBUTOR, "build repo:shop refunds", root);
    const job = await world.job();
    assert.match(job.task.request.text, /^refunds\n\n.*may not read/);
    await job.finish(DONE);
  });

  test("bots, edits, quotes and other workspaces start nothing", async () => {
    const { channel, slack } = world;
    const text = `${REFLEX} build repo:shop wrong`;
    const root = channel.add({ user: STRANGER, text: "Hello" });
    const event = { type: "app_mention", channel: channel.id, user: CONTRIBUTOR, text, thread_ts: root.ts };
    await channel.say(CONTRIBUTOR, text, root, { bot_id: "BWORKFLOW" });
    await channel.say(CONTRIBUTOR, text, root, { edited: { user: CONTRIBUTOR, ts: slack.newTs() } });
    await channel.say(CONTRIBUTOR, `&gt; ${text}\nI disagree`, root);
    await slack.send(slack.envelope({ ...event, ts: slack.newTs() }, "TOTHER"));
    await slack.send(slack.envelope({ type: "reaction_added", user: CONTRIBUTOR, item: {} }));
    // A thread's messages are acted on in order.
    await channel.say(CONTRIBUTOR, `${REFLEX} cancel`, root);
    await world.told(CONTRIBUTOR, /no session here/);
    assert.deepEqual([await world.sessions(), channel.notices.length], [[], 1]);
  });

  test("a code links one account once, and access ends with the link or the member", async () => {
    const { channel, admin } = world;
    const member = await world.link("UNEW", { role: "contributor" });
    const [{ code: replaced }, { code }] = [await member.post("slack/link-code"), await member.post("slack/link-code")];
    assert.match(await channel.command(STRANGER, `link ${replaced}`), /wrong, used or expired/);
    assert.equal((await world.client(code).request("GET", "me")).status, 401);
    const answers = await Promise.all(["UONE", "UTWO"].map((user) => channel.command(user, `link ${code}`)));
    assert.equal(answers.filter((it) => /now knows you as new/.test(it)).length, 1);

    const accounts = await member.get("accounts");
    await member.delete(`accounts/${accounts.find((it) => it.name === "new (Slack)").id}`);
    assert.match(await channel.command("UNEW", "status"), /does not know you/);
    await admin.delete(`members/${member.id}`);
    for (const user of ["UONE", "UTWO"]) assert.match(await channel.command(user, "status"), /does not know you/);
  });
});
