import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { assertRefused, DONE } from "../conformance/fixtures.mjs";
import { environment, REFLEX, startHost } from "../support/hosts.mjs";
import { launch } from "../support/process.mjs";
import { withGitHub } from "./fixtures.mjs";
import { MAINTAINER } from "./github/repository.mjs";

withGitHub(
  "setting up",
  (world) => {
    const reflex = (...args) =>
      launch(REFLEX, args, environment({ REFLEX_SERVER: world.url, REFLEX_TOKEN: world.adminToken }));
    const connect = (fields) => world.admin.request("PUT", "forges/github", { ...world.github.asApp, ...fields });

    test("the manifest flow makes an App, which then answers a mention", async () => {
      const { github, admin } = world;
      await admin.delete("forges/github");
      assert.equal(await github.send("ping", {}), 404);

      const setup = reflex("setup", "github", "--url", github.url, "--org", "my-team");
      const [, address] = await setup.waitFor(/Open (\S+) in/);
      const [, action, field] = /action="(.*?)".*value="(.*?)"/.exec(await (await fetch(address)).text());
      const manifest = JSON.parse(field.replaceAll("&quot;", '"'));
      assert.equal(new URL(action).pathname, "/organizations/my-team/settings/apps/new");
      assert.equal(manifest.hook_attributes.url, `${world.url}/webhooks/github`);
      github.manifestCodes.add("made");
      await fetch(`${manifest.redirect_url}?code=other&state=wrong`);
      await fetch(`${manifest.redirect_url}${new URL(action).search}&code=made`);
      assert.equal(await setup.exited, 0, setup.output());

      await world.repo.openIssue("Refunds", "@reflex go");
      await (await world.job()).finish(DONE);
    });

    test("doctor fails on a default branch that is not protected", async () => {
      world.repo.protected = false;
      const doctor = reflex("doctor");
      assert.equal(await doctor.exited, 1);
      assert.match(doctor.output(), /✓ shop-0: main is protected\n✗ shop-1: main is not protected/);
    });

    test("a key is taken as people paste it, and a wrong setting changes nothing", async () => {
      const { pem } = world.github.app;
      for (const private_key of [`\ufeff${pem.replaceAll("\n", "\r\n")}`, pem.replaceAll("\n", "\\n")]) {
        assert.equal((await connect({ private_key })).status, 200);
      }
      await assertRefused(connect({ private_key: pem.slice(0, 200) }), 400, "invalid_request", /PEM/);
      await assertRefused(connect({ webhook_secret: "short" }), 400, "invalid_request", /webhook_secret/);
      await assertRefused(connect({ app_id: null, private_key: null, token: "wrong" }), 502, "upstream", /Bad credentials/);
      const [forge] = await world.admin.get("forges");
      assert.deepEqual([forge.login, forge.repositories.length], ["reflex[bot]", 3]);
    });

    test("a person's token serves them too, stays on the server, and is stored encrypted", async () => {
      const { github, repo, data } = world;
      const token = "github_pat_of_the_maintainer";
      github.tokens.set(token, { user: MAINTAINER });
      await connect({ app_id: null, private_key: null, token: `${token}\n`, handle: "@helper" });
      const issue = await repo.openIssue("Refunds", "@helper go");
      const job = await world.job();
      assert.deepEqual(await job.post("git-access", { repository: world.repository.id, write: true }), { token: null });
      await job.finish(DONE);
      await world.said(issue, /is done/);

      const files = readdirSync(data).filter((name) => name.startsWith("reflex.db"));
      const stored = files.map((name) => readFileSync(join(data, name), "latin1")).join("");
      assert.ok(stored.includes("helper"));
      for (const secret of [...github.tokens.keys(), github.webhookSecret, "PRIVATE KEY"]) {
        assert.ok(!stored.includes(secret));
      }
    });

    test("without a key, the server says how to make one", async (t) => {
      const host = await startHost("native");
      t.after(() => host.stop());
      const request = host.admin.request("PUT", "forges/github", world.github.asApp);
      await assertRefused(request, 503, "not_configured", /REFLEX_SECRET_KEY/);
    });
  },
  { hosts: ["native"] },
);
