// A server, a separate runner and Chromium, for each host.

import assert from "node:assert/strict";
import { existsSync, mkdirSync } from "node:fs";
import { delimiter, join } from "node:path";
import { after, before, describe } from "node:test";
import { chromium } from "playwright-core";
import { HOSTS, ROOT, startHost } from "../../support/hosts.mjs";
import { createShop } from "./shop.mjs";

/** Long enough for two runs of the demo's tests on a busy machine. */
const PATIENCE_MS = 90_000;

/** Chromium logs each refused or broken request. The page must handle those, and tests cause them. */
const FAILED_REQUEST = /^Failed to load resource/;

export function launchChromium() {
  const candidates = process.env.PATH.split(delimiter).flatMap((folder) =>
    ["chromium", "chromium-browser", "google-chrome"].map((name) => join(folder, name)),
  );
  const executablePath = process.env.CHROMIUM_BIN ?? candidates.find(existsSync);
  assert.ok(executablePath, "install Chromium, or set CHROMIUM_BIN");
  return chromium.launch({ executablePath });
}

/** With REFLEX_TEST_DIST=1 the page comes from frontend/dist, so a change to it needs no Rust build. */
async function serveDist(route) {
  const dist = join(ROOT, "frontend/dist");
  if (!route.request().isNavigationRequest())
    return route.fulfill({ path: dist + new URL(route.request().url()).pathname });
  const policy = (await route.fetch()).headers()["content-security-policy"];
  return route.fulfill({ path: join(dist, "index.html"), headers: { "content-security-policy": policy } });
}

/** For what no host has a part in, such as layout. */
export function onOneHost(title, options, body) {
  onEachHost(title, { ...options, hosts: HOSTS.slice(0, 1) }, body);
}

/** Declares the tests of `body` once for each host. They share the stack that it is given. */
export function onEachHost(title, { runner = true, hosts = HOSTS, ...options } = {}, body) {
  for (const kind of hosts) {
    describe(`${title} (${kind})`, () => {
      const stack = createStack();
      before(async () => {
        await stack.start(kind, options);
        if (runner) await (options.demo ? stack.host.startDemoRunner() : stack.startRunner());
      });
      after(() => stack.stop());
      body(stack);
    });
  }
}

export function createStack() {
  let browser;
  let root;
  let shops = 0;

  const stack = {
    host: undefined,

    start: async (kind, options) => stack.adopt(await startHost(kind, options)),

    /** Takes a host that is running, and stops it with the rest. */
    async adopt(host) {
      stack.host = host;
      root = join(stack.host.scratch, "repositories");
      mkdirSync(root);
      browser = await launchChromium();
    },

    async stop() {
      await browser?.close();
      await stack.host?.stop();
    },

    startRunner: (env) => stack.host.startRunner({ roots: [root], env }),

    createShop: (name = `shop-${++shops}`) => createShop(join(root, name)),

    async registerShop(name) {
      const shop = stack.createShop(name);
      await stack.host.admin.post("repositories", { name: shop.name, source: shop.path });
      return shop;
    },

    /** A tab of a fresh browser profile. A script error or a policy violation in it fails test `t`. */
    async openPage(t, options) {
      const context = await browser.newContext({ baseURL: stack.host.url, ...options });
      context.setDefaultTimeout(PATIENCE_MS);
      const isOfPage = ({ origin, pathname }) => origin === stack.host.url && !pathname.startsWith("/api/");
      if (process.env.REFLEX_TEST_DIST) {
        await context.route(isOfPage, serveDist);
        // A page that came from no address counts as public, and its previews are on loopback.
        await context.grantPermissions(["local-network-access"]);
      }
      const page = await context.newPage();
      const faults = [];
      page.on("pageerror", (error) => faults.push(error.message));
      page.on("console", (message) => {
        if (message.type() === "error" && !FAILED_REQUEST.test(message.text())) faults.push(message.text());
      });
      t.after(async () => {
        await context.close();
        assert.deepEqual(faults, []);
      });
      return page;
    },

    async signIn(t, { member, ...options } = {}) {
      const page = await stack.openPage(t, options);
      const { pathname, hash } = new URL(await stack.host.signInLink(member));
      await page.goto(pathname + hash);
      await page.getByRole("heading", { name: "Sessions", exact: true }).waitFor();
      return page;
    },
  };
  return stack;
}
