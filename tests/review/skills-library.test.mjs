// The library, its measurements and curation, through the API. The tests play the runner.

import assert from "node:assert/strict";
import { test } from "node:test";
import { assertRefused, build, delivered, DONE, falseAlarm, lesson, onEachHost } from "../conformance/fixtures.mjs";
import { finishWith, found, played, publication, reads, text, UNLIMITED } from "./skills-played.mjs";

function define(world) {
  const decide = (api, { id }, decision) => api.request("POST", `skills/${id}/decision`, decision);
  const approval = (skill, more) => ({ action: "approve", digest: skill.versions[0].digest, ...more });
  const names = async (api, query) => (await api.get(`skills?${query}`)).skills.map((it) => it.name);
  const skillsOf = async (repository) => (await world.admin.get(`skills?repository=${repository}`)).skills;
  const curation = (repository) => world.member.get(`repositories/${repository}/curation`);

  test("an approval is of one exact text, by a maintainer, and only that text is sent", async () => {
    const { name: repository } = await world.addRepository();
    const contributor = await world.addMember(undefined, "contributor");
    const skill = await contributor.post("skills", { repository, ...text("deploy") });
    const saved = { description: " About\r\n deploy. ", body: "\ufeff\r\nTag\u202e first.\r\n" };
    assert.deepEqual((await contributor.post(`skills/${skill.id}/versions`, saved)).versions, skill.versions);
    const edited = await contributor.post(`skills/${skill.id}/versions`, { ...saved, body: "Push to main." });
    assert.deepEqual(edited.versions.map((it) => it.version), [2, 1]);

    await assertRefused(decide(contributor, skill, approval(skill)), 403, "forbidden");
    await assertRefused(decide(world.member, skill, { action: "approve", digest: "0" }), 404, "not_found");
    const change = { name: "deploy", file: "Mine", known: [], yields: false, account: "" };
    const forged = contributor.request("POST", "sessions", { repository, task: { kind: "publish_skill", change } });
    await assertRefused(forged, 400, "invalid_request", /Only the server/);
    assert.equal(await world.runner.claim(), undefined);

    const both = await Promise.all([1, 2].map(() => decide(world.member, skill, approval(skill))));
    assert.deepEqual(both.map((it) => it.status).sort(), [200, 409]);
    const job = await publication(world.runner);
    assert.equal(job.task.change.file, skill.versions[0].file);
    await finishWith(job);
    assert.equal((await skillsOf(repository))[0].status, "approved");
    await decide(world.member, skill, { action: "resend", repository });
    await finishWith(await publication(world.runner), found("deploy", skill.versions[0].digest));

    await decide(world.member, skill, { action: "reject", digest: edited.versions[0].digest });
    const again = await contributor.post(`skills/${skill.id}/versions`, { ...saved, body: "Push to main." });
    assert.deepEqual([again.status, ...again.versions.map((it) => it.state)], ["in_force", "rejected", "approved"]);
    const { entries } = await world.admin.get("audit?action=skill.approved");
    assert.ok(entries[0].detail.includes(skill.versions[0].digest));
  });

  test("what is no skill is refused, with the reason", async () => {
    const faults = [
      ...["", "Deploy", "a--b", "-a", "../a", "a".repeat(65)].map((name) => [{ name }, /`name` must be/]),
      [{ name: "repository-conventions" }, /itself/],
      [{ description: "\u200b" }, /`description` must/],
      [{ body: "é".repeat(16_001) }, /`body` must/],
    ];
    for (const [fields, reason] of faults) {
      const refused = world.member.request("POST", "skills", { repository: "shop", ...text("a"), ...fields });
      await assertRefused(refused, 400, "invalid_request", reason);
    }
  });

  test("a proposal from a restricted source is seen only by its readers, edits included", async () => {
    const { name: repository } = await world.addRepository();
    const viewer = await world.addMember(undefined, "viewer");
    const job = await world.started(build("Fix the outage", { repository }));
    await job.emit(
      { type: "fetched", call: "1", source: "logs", readers: "maintainer", items: [] },
      { type: "skill_proposed", repository, skill: text("outage") },
      { type: "skill_proposed", repository, skill: text("Not a name") },
    );
    await job.finish(DONE);
    const [{ id }, ...others] = await skillsOf(repository);
    const edit = { description: "Clean.", body: "Clean.", edit_of: (await world.member.get(`skills/${id}`)).versions[0].digest };
    const skill = await world.member.post(`skills/${id}/versions`, edit);
    assert.deepEqual([others, skill.versions.map((it) => it.restricted)], [[], [true, true]]);
    assert.deepEqual(await names(viewer, `repository=${repository}`), []);
    await assertRefused(viewer.request("GET", `skills/${id}`), 404, "not_found");

    await assertRefused(decide(world.member, skill, approval(skill)), 409, "conflict", /disclose/);
    await decide(world.member, skill, approval(skill, { disclose: true }));
    await finishWith(await publication(world.runner));
    const seen = await viewer.get(`skills/${id}`);
    assert.deepEqual([seen.waiting, seen.versions.map((it) => [it.body, it.session_id])], [0, [["Clean.", null]]]);
  });

  test("effects are worked out from the Builds that chance divided, and from no other", async () => {
    const { name: repository } = await world.addRepository();
    const offer = (helps, idle) => [{ name: "helps", given: helps }, { name: "idle", given: idle }, { name: "unread", given: true }];
    await played(world, repository, offer(true, true), { input_tokens: 1e6 });
    const measured = async (name) => {
      const { id } = (await skillsOf(repository)).find((it) => it.name === name);
      return (await world.member.get(`skills/${id}`)).measurements[0];
    };
    assert.ok((await measured("helps")).hold_out.every((it) => it.verdict === "not_enough_data"));

    for (let run = 0; run < 60; run++) {
      const [helps, idle, size] = [run % 2 === 0, run % 4 < 2, 1000 + 50 * Math.floor(run / 4)];
      const events = [helps && reads("helps"), idle && reads("idle/notes.md")].filter(Boolean);
      const usage = { input_tokens: helps ? size / 2 : size, draft: !helps && run >= 20, unpriced_turns: +(run < 4) };
      await played(world, repository, offer(helps, idle), { by_chance: true, events, ...usage });
    }
    const { given, read, hold_out: [success, tokens, turns, , cost] } = await measured("helps");
    assert.deepEqual([given, read, tokens.with.runs, tokens.without.runs, cost.with.runs], [31, 30, 30, 30, 28]);
    assert.deepEqual([success.verdict, tokens.verdict, turns.verdict], ["better", "better", "unclear"]);
    assert.deepEqual([success.change.value.toFixed(3), tokens.change.value.toFixed(3)], ["0.667", "-0.500"]);

    const { suggestions } = await curation(repository);
    assert.deepEqual(suggestions.map((it) => `${it.reason} ${it.subject.name}`), ["no_measured_help idle", "unused unread"]);
    assert.match(suggestions[0].evidence.join("\n"), /30 runs with it and 30 without: tokens \+0% \(95% interval -\d+ to \+\d+/);
    assert.match(suggestions[1].evidence[0], /last 61 Builds/);

    await world.member.post(`repositories/${repository}/dismissals`, { key: suggestions[1].key, dismissed: true, note: "For laptops" });
    await played(world, repository, offer(true, true));
    const { evidence, dismissal } = (await curation(repository)).suggestions[1];
    assert.deepEqual([/62/.test(evidence[0]), dismissal.by, dismissal.note], [true, "Zoë", "For laptops"]);
    await decide(world.member, { id: suggestions[0].skill_id }, { action: "retire", reason: "No help" });
    assert.equal((await publication(world.runner)).task.change.file, null);
    assert.deepEqual((await curation(repository)).suggestions.map((it) => it.reason), ["unused"]);
  });

  test("a rule with more false alarms than catches, or long without a catch, is suggested", async () => {
    const { name: repository } = await world.addRepository();
    const inForce = { still: "1", noisy: "1", quiet: "1", silent: "1" };
    await world.published(Object.keys(inForce).map((id) => lesson(id)), { repository });
    const finish = async (body, ...events) => {
      const job = await world.started(body);
      if (events.length > 0) await job.emit(...events);
      await job.finish(DONE, inForce);
    };
    for (let alarm = 0; alarm < 3; alarm++) await finish(falseAlarm("noisy", {}, repository));
    const suggested = async () => (await curation(repository)).suggestions.map((it) => `${it.reason} ${it.subject.name}`);
    assert.deepEqual(await suggested(), ["no_measured_help noisy"]);
    for (let run = 0; run < 100; run++) await finish(build("More", { repository }), delivered({ repository }));
    assert.deepEqual(await suggested(), ["no_measured_help noisy", "unused quiet", "unused silent", "unused still"]);

    const page = async (cursor = 0) => {
      const { suggestions, next } = await world.member.get(`repositories/${repository}/curation?limit=1&cursor=${cursor}`);
      return [...suggestions.map((it) => it.subject.name), next];
    };
    assert.deepEqual([await page(), await page(2), await page(3)], [["noisy", 1], ["silent", 3], ["still", null]]);
    const { suggestions } = await curation(repository);
    assert.ok(suggestions.every((it) => it.is_indexed));
    for (const { key } of suggestions.slice(0, 2)) await world.member.post(`repositories/${repository}/dismissals`, { key, dismissed: true });
    assert.deepEqual([await page(), await page(2 ** 32 - 1)], [["noisy", "quiet", "silent", 3], [null]]);
  });

  test("sharing takes a maintainer of all repositories, and shows others only the approved text", async () => {
    const { name: repository } = await world.addRepository("origin");
    const local = await world.addMember(undefined, "guest", { origin: "maintainer" });
    const outsider = await world.addMember(undefined, "guest", { shop: "viewer" });
    await assertRefused(local.request("POST", "skills", text("everywhere")), 403, "forbidden");
    await local.post("skills", { repository, ...text("shared", "A private draft.") });
    const skill = await local.post("skills", { repository, ...text("shared") });
    await decide(local, skill, approval(skill));
    await finishWith(await publication(world.runner));
    assert.deepEqual(await names(outsider, ""), []);

    const share = { ...approval(skill), action: "share" };
    await assertRefused(decide(local, skill, share), 403, "forbidden");
    await decide(world.member, skill, share);
    const others = (await world.admin.get("repositories")).map((it) => it.name).filter((name) => name !== repository);
    const sent = [];
    while (sent.length < others.length) {
      const job = await publication(world.runner);
      sent.push(job.repositories[0].name);
      await finishWith(job);
    }
    assert.deepEqual(sent.sort(), others.sort());
    const seen = await outsider.get(`skills/${skill.id}`);
    assert.deepEqual([seen.versions.map((it) => it.body), seen.repositories.map((it) => it.repository_name)], [["Tag first."], ["shop"]]);
    assert.deepEqual(await names(await world.addMember(undefined, "guest"), ""), []);
    await assertRefused(decide(local, skill, { action: "retire", reason: "Mine" }), 403, "forbidden");
  });
}

onEachHost("the skill library", define, UNLIMITED);
