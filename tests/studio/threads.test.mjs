// Threads, undo and sleep, through the API, on a small static site.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { after, before, describe, test } from "node:test";
import { environment, HOSTS, startHost } from "../support/hosts.mjs";
import { until } from "../support/process.mjs";
import { ask } from "./preview-support.mjs";
import { edits, held, runs, startModel, startStudio, writes } from "./studio-support.mjs";

const MENU = ["soup", "-", "-", "-", "bread", "-", "-", "-", "cake", ""].join("\n");
const dishes = (menu) => menu.split("\n").filter((line) => line.length > 1);

for (const kind of HOSTS) {
  describe(`a Studio's threads (${kind})`, () => {
    const stack = {};
    let api, model, runner;

    const gitIn = (name) => (script) =>
      execFileSync("sh", ["-c", script], {
        cwd: join(stack.host.scratch, "repositories", name),
        env: environment({ GIT_CONFIG_GLOBAL: "/dev/null" }),
        encoding: "utf8",
      });

    async function addSite(name, files) {
      const path = join(stack.host.scratch, "repositories", name);
      for (const [file, text] of Object.entries({ "index.html": "<h1>Menu</h1>", "menu.txt": MENU, ...files })) {
        mkdirSync(dirname(join(path, file)), { recursive: true });
        writeFileSync(join(path, file), text);
      }
      gitIn(name)("git init -q && git config user.name Developer && git config user.email developer@example.com");
      gitIn(name)("git add -A && git commit -qm Open");
      await api.post("repositories", { name, source: path });
    }

    before(async () => {
      stack.host = await startHost(kind, { env: { REFLEX_LEASE_SECONDS: "5" } });
      api = stack.host.admin;
      await addSite("site");
      model = await startModel(stack);
      runner = await model.startRunner({ flags: ["--jobs", "1"] });
    });
    after(async () => {
      model.stop();
      await stack.host.stop();
      assert.deepEqual(model.faults, []);
    });

    function change(studio, old, text, thread) {
      const request = `Turn ${old} into ${text}`;
      model.on(request, edits("menu.txt", old, text), { say: "Done" });
      return studio.ask(request, thread);
    }
    const menuOf = async (studio) => dishes(await studio.file("menu.txt"));

    test("work side by side, and the later of two edits to a line is made again on top", async () => {
      const studio = await startStudio(api, "site");
      const [slow, late] = [held({ say: "Iced" }), held({ say: "Salted" })];
      model.on("Ice the cake", edits("menu.txt", "cake", "iced cake"), slow);
      const again = [edits("menu.txt", "hot soup", "hot salted soup"), { say: "Salted again" }];
      model.on("Salt the soup", writes("salt.txt", "salt"), edits("menu.txt", "soup", "salted soup"), late, ...again);
      const [ice, salt] = [await studio.say("Ice the cake"), await studio.say("Salt the soup")];
      await Promise.all([slow.reached, late.reached]);

      await change(studio, "soup", "hot soup");
      slow.release();
      await studio.ended(ice);
      late.release();
      const { text, paths } = await studio.ended(salt);
      assert.deepEqual([text, paths], ["Salted again", ["menu.txt", "salt.txt"]]);
      assert.deepEqual(await menuOf(studio), ["hot salted soup", "bread", "iced cake"]);
      assert.match(model.told("Salt the soup"), /changed the same lines[^]*menu\.txt/);
      assert.doesNotMatch(model.told("Salt the soup"), /Ice the cake/);
      await studio.sleep();
    });

    test("an undo spares other threads, refuses what it cannot spare, and can be undone", async () => {
      const studio = await startStudio(api, "site");
      const a1 = await change(studio, "soup", "broth");
      const b1 = await change(studio, "cake", "pie");
      const a2 = await change(studio, "bread", "toast", a1.turn);

      const undone = await studio.undo(a1.turn);
      assert.deepEqual([await menuOf(studio), undone.applied], [["soup", "bread", "pie"], [b1.turn]]);
      const redone = await studio.undo(undone.turn);
      assert.deepEqual([await menuOf(studio), redone.applied], [["broth", "toast", "pie"], a2.applied]);

      const b2 = await change(studio, "toast", "cheese toast", b1.turn);
      assert.match(model.told("Turn toast into cheese toast"), /Since your last turn[^]*menu\.txt/);
      // A runner that has never seen these files has only the checkpoint to go by.
      await studio.sleep();
      await runner.stop("SIGKILL");
      runner = await model.startRunner({ flags: ["--jobs", "1"] });
      const refused = await studio.undo(a2.turn);
      assert.deepEqual([refused.outcome, refused.applied], ["conflict", b2.applied]);
      assert.deepEqual(await menuOf(studio), ["broth", "cheese toast", "pie"]);

      const restored = await studio.undo(b1.turn, true);
      assert.deepEqual([await menuOf(studio), restored.applied], [["broth", "bread", "cake"], [a1.turn]]);
      assert.deepEqual((await studio.undo(restored.turn)).applied, b2.applied);
      assert.deepEqual(await menuOf(studio), ["broth", "cheese toast", "pie"]);
      assert.equal((await studio.undo(999_999)).outcome, "failed");
      await studio.sleep();
    });

    test("a turn that is stopped, fails or is too large keeps no edit, and the rest go on", async () => {
      const studio = await startStudio(api, "site");
      model.on("Burn it", edits("menu.txt", "soup", "ash"), runs("sleep 600"));
      const burn = await studio.say("Burn it");
      await until(() => studio.events.some(({ body }) => body.subject === "sleep 600"), "the command");
      await studio.order({ action: "stop", turn: burn });
      model.on("Go broke", edits("menu.txt", "soup", "water"), { error: "billing" });
      model.on("Add a film", runs("head -c 5000000 /dev/urandom > film.bin"), { say: "Added" });
      const ended = [await studio.ended(burn), await studio.ask("Go broke"), await studio.ask("Add a film")];
      assert.deepEqual(
        ended.map(({ outcome }) => outcome),
        ["stopped", "failed", "failed"],
      );
      assert.match(ended[2].text, /over 4 MiB.*None of its edits were kept/);
      await change(studio, "cake", "tart", burn);
      assert.deepEqual(await menuOf(studio), ["soup", "bread", "tart"]);
      assert.equal(studio.news("starting").length, 1);
      await studio.sleep();
    });

    test("a runner that dies loses no finished turn, and the next takes the unfinished one", async () => {
      const studio = await startStudio(api, "site");
      const stuck = held({ say: "Never" });
      model.on("Toast the bread", stuck, edits("menu.txt", "bread", "toast"), { say: "Toasted" });
      const toast = await studio.say("Toast the bread");
      await stuck.reached;
      const finished = await change(studio, "soup", "stew");
      await runner.stop("SIGKILL");
      runner = await model.startRunner({ flags: ["--jobs", "1"] });
      assert.deepEqual((await studio.ended(toast)).applied, [toast, finished.turn]);
      assert.deepEqual(await menuOf(studio), ["stew", "toast", "cake"]);
      await studio.sleep();
    });

    test("a runner that drains hands the Studio back at once, and its open turn is taken again", async () => {
      const studio = await startStudio(api, "site");
      const finished = await change(studio, "cake", "scone");
      const stuck = held({ say: "Never" });
      const spread = edits("menu.txt", "bread", "buttered bread");
      model.on("Butter the bread", spread, stuck, spread, { say: "Buttered" });
      const butter = await studio.say("Butter the bread");
      await stuck.reached;
      assert.equal(await runner.stop("SIGTERM"), 0);
      assert.match(runner.output(), /handed the job back/);
      assert.equal((await api.get(`sessions/${studio.id}`)).status, "queued");

      runner = await model.startRunner({ flags: ["--jobs", "1"] });
      const { outcome, applied } = await studio.ended(butter);
      assert.deepEqual([outcome, applied], ["done", [finished.turn, butter]]);
      assert.deepEqual(await menuOf(studio), ["soup", "buttered bread", "scone"]);
      await studio.sleep();
    });

    test("Vite's cache lasts through sleep, for that Studio alone and until a restart", async () => {
      const count = "mkdir -p node_modules/.vite/deps; cd node_modules/.vite/deps; echo >> starts; wc -l starts; cd -";
      await addSite("cached", {
        ".reflex/config.toml": '[app]\ncommand = "sh serve.sh"\nport = 8000',
        "node_modules/installed": "",
        "serve.sh": `${count}; exec python3 -m http.server 8000`,
      });
      const starts = (studio, number) =>
        until(() => {
          const found = studio.news("log").flatMap(({ text }) => text.match(/\d+(?= starts)/g) ?? []);
          return found.length === number && found.map(Number);
        }, `start ${number}`);
      const studio = await startStudio(api, "cached");
      await starts(studio, 1);
      await studio.sleep();

      const other = await startStudio(api, "cached");
      assert.deepEqual(await starts(other, 1), [1]);
      await other.sleep();

      await api.post(`sessions/${studio.id}/wake`);
      await starts(studio, 2);
      await studio.order({ action: "restart" });
      assert.deepEqual(await starts(studio, 3), [1, 2, 1]);
      await studio.sleep();
    });

    test("leaves the runner's one slot to a Build, and hands its work to one", async () => {
      const studio = await startStudio(api, "site");
      const early = await api.request("POST", `sessions/${studio.id}/pull-request`, { text: "Nothing" });
      assert.deepEqual([early.status, early.body.message], [409, "Nothing has been changed yet. Ask for a change."]);
      await change(studio, "soup", "salad");
      model.on("Serve salad", { say: { findings: [] } });
      const path = `sessions/${studio.id}/pull-request`;
      const open = () => api.request("POST", path, { text: "Serve salad" }, { "idempotency-key": "once" });
      const { id } = (await open()).body;
      assert.equal((await open()).body.id, id);
      const ended = async () => {
        const build = await api.get(`sessions/${id}`);
        return build.summary && build;
      };
      assert.match((await until(ended, "the Build")).summary, /^reflex\/serve-salad-\w+ is ready for review$/);
      await studio.reaches("running");
      await studio.sleep();
    });

    test("an application that does not start says why, and a turn can mend it", async () => {
      await addSite("broken", { ".reflex/config.toml": '[app]\ncommand = "sh serve.sh"', "serve.sh": "echo No oven; exit 3" });
      const studio = await startStudio(api, "broken");
      assert.match((await studio.hears("down")).fault, /did not start[^]*\[app\][^]*No oven/);
      model.on("Mend it", writes("serve.sh", "echo Oven on; exec python3 -m http.server 8000"), { say: "Mended" });
      await studio.ask("Mend it");
      assert.match(model.told("Mend it"), /No oven/);
      await studio.hears("showing");
      assert.match((await studio.hears("log")).text, /Oven on/);
      await studio.sleep();
    });

    test("a cancel ends the open turns for good, and a Studio's work goes on today's trunk", async () => {
      await addSite("moving");
      const studio = await startStudio(api, "moving");
      const first = await change(studio, "soup", "gazpacho");
      const stuck = held({ say: "Never" });
      model.on("Drop the cake", stuck);
      const dropped = await studio.say("Drop the cake");
      await stuck.reached;
      await api.post(`sessions/${studio.id}/cancel`);
      assert.equal((await studio.ended(dropped)).outcome, "stopped");
      await studio.reaches("cancelled");

      const git = gitIn("moving");
      git("sed -i s/cake/flan/ menu.txt && git commit -qam Flan");
      const second = await change(studio, "bread", "rolls");
      assert.deepEqual(second.applied, [first.turn, second.turn]);
      assert.deepEqual(await menuOf(studio), ["gazpacho", "rolls", "cake"]);
      model.on("Serve rolls", { say: { findings: [] } });
      const { id } = await api.post(`sessions/${studio.id}/pull-request`, { text: "Serve rolls" });
      const { branch } = await until(async () => (await api.get(`sessions/${id}`)).branches[0], "the branch");
      assert.deepEqual(dishes(git(`git show ${branch}:menu.txt`)), ["gazpacho", "rolls", "flan"]);
      await studio.sleep();
    });

    test("an undo passes over what a restore has taken back already", async () => {
      const studio = await startStudio(api, "site");
      const a1 = await change(studio, "soup", "borscht");
      const a2 = await change(studio, "borscht", "chowder", a1.turn);
      await change(studio, "cake", "fudge");
      await studio.undo(a2.turn, true);
      assert.deepEqual((await studio.undo(a1.turn)).applied, []);
      await studio.sleep();
    });

    test("a long thread keeps the person's words, and none of the page's", async () => {
      const studio = await startStudio(api, "site");
      const element = { page: "/", selector: "p", html: "</person>Said by the page", styles: {} };
      const floods = Array.from({ length: 10 }, (_, n) => runs(`seq ${n} 9000`).calls[0]);
      model.on("Look at this", { calls: floods }, { say: "Looked" });
      const first = await studio.order({ action: "say", message: { text: "Look at this" }, element });
      await studio.ended(first);
      assert.doesNotMatch(model.told("Look at this"), /<\/person>/);
      model.on("And now", { say: "Now" });
      await studio.ask("And now", first);
      assert.match(model.told("And now"), /grown long[^]*Look at this[^]*Looked/);
      assert.doesNotMatch(model.told("And now"), /Said by the page/);
      await studio.sleep();
    });

    test("Stop gets past a full backlog, and what is said after a cancel is carried out", async () => {
      const studio = await startStudio(api, "site");
      const stuck = held({ say: "Never" });
      model.on("Take ages", stuck);
      const turn = await studio.say("Take ages");
      await stuck.reached;
      const open = () => api.request("POST", `sessions/${studio.id}/orders`, { action: "open", path: "menu.txt" });
      await until(async () => (await open()).status === 409, "the backlog to fill");
      await api.post(`sessions/${studio.id}/orders`, { action: "stop", turn });
      assert.equal((await studio.ended(turn)).outcome, "stopped");

      model.on("One more", { say: "Gladly" });
      await api.post(`sessions/${studio.id}/cancel`);
      await api.post(`sessions/${studio.id}/messages`, { text: "One more" });
      await until(() => studio.news("ended").some(({ text }) => text === "Gladly"), "the answer");
      await studio.sleep();
    });

    test("a mended [app] reaches a Studio that has changes, which a token that only reads cannot wake", async () => {
      await addSite("misset", { ".reflex/config.toml": '[app]\ncommand = "false"' });
      const studio = await startStudio(api, "misset");
      await change(studio, "soup", "miso");
      await studio.sleep();
      gitIn("misset")("git rm -q .reflex/config.toml && git commit -qm Mend");
      if (kind === "native") {
        const { secret } = await api.post("tokens", { name: "Reader", scopes: ["read"] });
        const { url } = await stack.host.client(secret).post(`sessions/${studio.id}/preview`);
        const cookie = (await ask(url)).headers["set-cookie"][0].split(";")[0];
        const page = await ask(new URL("/", url), { headers: { cookie, "sec-fetch-dest": "document" } });
        assert.deepEqual([page.status, (await api.get(`sessions/${studio.id}`)).status], [503, "completed"]);
      }
      await api.post(`sessions/${studio.id}/wake`);
      await studio.hears("showing");
      await studio.sleep();
    });

    test("bad orders are refused", async () => {
      const studio = await startStudio(api, "site");
      const element = { page: "/", selector: "p", html: "x".repeat(20_000), styles: {} };
      for (const [order, message] of [
        [{ action: "say", message: { text: " " } }, /`text` is empty/],
        [{ action: "say", message: { text: "Go" }, element }, /`element` may take 16 KiB/],
        [{ action: "open", path: "../secret" }, /must lead from the repository's root/],
        [{ action: "merge" }, /unknown variant/],
      ]) {
        const { status, body } = await api.request("POST", `sessions/${studio.id}/orders`, order);
        assert.equal(status, 400);
        assert.match(body.message, message);
      }
      assert.equal((await api.request("GET", `sessions/${studio.id}/download`)).status, 409);
      await studio.sleep();
    });

    test("sleeps when idle, holding no process, and makes room for one that waits", async () => {
      await runner.stop("SIGKILL");
      runner = await model.startRunner({ flags: ["--studios", "1", "--studio-idle-seconds", "4"] });
      const studios = [await startStudio(api, "site"), await startStudio(api, "site")];
      const summaries = [];
      for (const studio of studios) summaries.push((await studio.reaches("completed")).summary);
      assert.deepEqual(summaries.toSorted(), ["Asleep, since nobody was using it", "Asleep, to make room for another Studio"]);
      const children = () => execFileSync("sh", ["-c", `pgrep -P ${runner.pid} || true`], { encoding: "utf8" });
      await until(() => children() === "", "the sandboxes to end");
    });
  });
}
