// The server's part in previews: the passes that it signs, and how long it stands by them.

import assert from "node:assert/strict";
import { test } from "node:test";
import { build, DONE, onEachHost } from "./fixtures.mjs";

const env = { REFLEX_PREVIEW_URL: "https://previews.example.net", REFLEX_GATEWAY_SECRET: "s".repeat(32) };
const passIn = ({ url }) => new URL(url).searchParams.get("pass");

onEachHost(
  "passes for previews",
  (world) => {
    const holds = async (pass) => (await world.client().post("gateway/check", { pass })).holds;
    async function running() {
      await world.member.post("sessions", build("Add a basket"));
      const job = await world.runner.claim();
      return { job, links: `sessions/${job.session_id}/share-links` };
    }

    test("a runner's pass holds as long as its lease", async () => {
      const { job } = await running();
      const ask = (runner) => runner.request("POST", `runner/jobs/${job.id}/tunnel`, { lease: job.lease });
      assert.equal((await ask(world.otherRunner)).status, 409);
      const { pass, gateway } = (await ask(world.runner)).body;
      assert.equal(gateway, "https://tunnel.previews.example.net");
      assert.deepEqual([await holds(pass), await holds(`${pass}A`), await holds("")], [true, false, false]);
      await job.finish(DONE);
      assert.equal(await holds(pass), false);
    });

    test("once a session has read a restricted source, only a maintainer's link holds", async () => {
      const { job, links } = await running();
      const [viewer, contributor] = await Promise.all(["viewer", "contributor"].map((role) => world.addMember(role, role)));
      const grant = await viewer.post(`sessions/${job.session_id}/preview`);
      assert.match(grant.origin, /^https:\/\/p-[0-9a-f]{24}\.previews\.example\.net$/);
      const passes = [grant, await contributor.post(links, {}), await world.member.post(links, {})].map(passIn);
      assert.deepEqual(await Promise.all(passes.map(holds)), [true, true, true]);

      const events = [{ type: "fetched", call: "1", source: "figma", readers: "contributor", items: [] }];
      await world.runner.post(`runner/jobs/${job.id}/events`, { lease: job.lease, offset: 0, events });
      assert.deepEqual(await Promise.all(passes.map(holds)), [false, false, true]);
      assert.match((await contributor.request("POST", links, {})).body.message, /only a maintainer may share/);
      await job.finish(DONE);
    });

    test("signing a member out ends their links, and a session has at most 50", async () => {
      const { job, links } = await running();
      const maker = await world.addMember();
      const made = await Promise.all(Array.from({ length: 52 }, () => maker.request("POST", links, {})));
      const kept = made.filter(({ status }) => status === 201);
      assert.deepEqual([kept.length, made.filter(({ status }) => status === 409).length], [50, 2]);
      await world.admin.post(`members/${maker.id}/sign-out`);
      assert.equal(await holds(passIn(kept[0].body)), false);
      assert.deepEqual(await world.admin.get(links), []);
      await job.finish(DONE);
    });
  },
  { env },
);
