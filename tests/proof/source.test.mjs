import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:net";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { approve, passed, postCorrection, reaches, stageStates } from "../web/support/page.mjs";
import { createShop } from "../web/support/shop.mjs";
import { onEachHost } from "../web/support/stack.mjs";

/** Serves the shop over git's own protocol for as long as test `t` runs, and resolves to its URL. */
async function serve(t, shop, ...flags) {
  const args = ["daemon", "--inetd", "--log-destination=none", "--export-all", `--base-path=${dirname(shop.path)}`];
  const server = createServer({ pauseOnConnect: true }, (socket) => {
    spawn("git", [...args, ...flags], { stdio: [socket, socket, "ignore"] }).on("exit", () => socket.destroy());
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close());
  return `git://127.0.0.1:${server.address().port}/${shop.name}`;
}

onEachHost("where a repository is", {}, (stack) => {
  const shopOutsideRoots = (name) => createShop(join(stack.host.scratch, name));

  async function post(t, shop, source) {
    await stack.host.admin.post("repositories", { name: shop.name, source });
    const page = await stack.signIn(t);
    await postCorrection(page, shop);
    return page;
  }

  test("a git URL is proved with its tests, and gets the branch", async (t) => {
    const shop = shopOutsideRoots("remote");
    const untouched = shop.state();
    const page = await post(t, shop, await serve(t, shop, "--enable=receive-pack"));

    await approve(page);
    await reaches(page, "Completed");

    assert.deepEqual(await stageStates(page), passed(8));
    assert.match(shop.git("show", `${shop.reflexBranches()[0]}:AGENTS.md`), /print/);
    assert.deepEqual(shop.state(), untouched);
  });

  test("a push that is turned away is reported, and no rule is listed", async (t) => {
    const shop = shopOutsideRoots("read-only");
    const page = await post(t, shop, await serve(t, shop));

    await approve(page);
    await reaches(page, "Failed");

    await page.getByText("The runner needs write access").waitFor();
    assert.deepEqual(await stageStates(page), passed(7, "Failed"));
    assert.deepEqual((await stack.host.admin.get(`rules?repository=${shop.name}`)).rules, []);
  });

  test("a path outside the runner's roots is not read", async (t) => {
    const shop = shopOutsideRoots("unlisted");
    const page = await post(t, shop, shop.path);

    await reaches(page, "Failed");

    await page.getByText("--root", { exact: true }).waitFor();
    assert.deepEqual(await stageStates(page), passed(0));
  });
});
