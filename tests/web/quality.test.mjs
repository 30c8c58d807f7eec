import assert from "node:assert/strict";
import { before, test } from "node:test";
import { gzipSync } from "node:zlib";
import { lesson, newSession, PUBLISHED } from "../conformance/fixtures.mjs";
import { audit } from "./support/audit.mjs";
import { button, link, openTab, pick, reaches, send } from "./support/page.mjs";
import { breach, call, changed, draftBuild, finished, longDiff, longSession, playRunner, said, started } from "./support/played.mjs";
import { onOneHost } from "./support/stack.mjs";

const TABS = ["Changes", "Checks", "Console", "Files", "Cost"];
const DONE = { status: "completed", summary: "Done" };
/** A page of any length holds fewer elements than this. */
const MOST_ELEMENTS = 6000;

const elements = (page) => page.evaluate("document.getElementsByTagName('*').length");

onOneHost("every page", { runner: false }, (stack) => {
  let runner;
  before(async () => {
    runner = await playRunner(stack.host);
    for (const name of ["shop", "storefront"])
      await stack.host.admin.post("repositories", { name, source: `/srv/${name}` });
  });

  async function play(events, { request = "Send receipts", ending = DONE } = {}) {
    const job = await runner.build("shop", request);
    await job.report(events);
    await job.finish(ending);
    return job.path;
  }

  test("passes axe, in both themes, and fits a phone", async (t) => {
    const page = await stack.signIn(t);
    const draft = await play(draftBuild("shop"));
    const proposal = {
      kind: "plan",
      plan: "# Plan\n\n- [ ] Add `receipts.py`\n\n| File | Change |\n|---|---|\n| a | b |",
    };
    const waiting = await play([started("plan")], { ending: { status: "waiting", proposal } });
    const settings = ["repositories", "runners", "models", "budgets", "members", "tokens", "forges"].map(
      (tab) => `/settings/${tab}`,
    );

    for (const path of [
      waiting,
      "/inbox",
      "/teach?from=files",
      "/memory",
      "/metrics/spending",
      "/sessions/unknown",
      ...settings,
    ]) {
      await page.goto(path);
      await audit(page);
    }
    await page.setViewportSize({ width: 360, height: 800 });
    await page.reload();
    await page.waitForFunction(
      () => document.querySelector(".tabs [aria-current=page]")?.getBoundingClientRect().right <= 360,
    );
    assert.ok(await page.getByRole("navigation", { name: "Main" }).evaluate((it) => it.scrollWidth <= it.clientWidth));
    await page.goto("/metrics");
    await page.getByRole("figure", { name: "Cost by day" }).getByRole("link").waitFor();
    await audit(page);
    await page.goto(draft);
    await reaches(page, "Draft");
    await audit(page);
    for (const tab of TABS) {
      await openTab(page, tab);
      await audit(page);
    }
    await link(page, "Sessions").click();
    await page.getByRole("textbox", { name: "New session" }).waitFor();
    await audit(page);
    await button(page, "Search and commands").click();
    await page.getByRole("dialog").waitFor();
    await audit(page);
  });

  test("shows markup in requests, Markdown, output, diffs and findings as text", async (t) => {
    const markup = "<marquee>sale</marquee> & <b>more</b>";
    const markdown = [
      `<img src="/healthz"> ${markup}`,
      "![a tracker](/healthz?image)",
      "[script](javascript:document.title='ran') [inside](/api/v1/me) [outside](https://example.com/docs)",
    ].join("\n\n");
    const controls = "\u001b]8;;/healthz\u0007label\u001b]8;;\u0007 \u001b[2Jtwo\n10%\r100%\n\u202ereversed\n";
    const events = [...draftBuild("shop", markup), said(markdown), ...call("shell", markup, { output: controls })];
    const page = await stack.signIn(t);
    const requested = [];
    page.on("request", (request) => requested.push(request.url()));

    await page.goto(await play(events, { request: markup }));
    await page.getByText(`<img src="/healthz"> ${markup}`).waitFor();
    const links = await page.locator(".markdown a").evaluateAll((all) => all.map(({ href, rel }) => [href, rel]));
    assert.deepEqual(links, [["https://example.com/docs", "noopener noreferrer"]]);
    for (const tab of ["Conversation", "Changes", "Checks", "Console"]) {
      await openTab(page, tab);
      await page.locator(".build-session").getByText(markup).first().waitFor();
      assert.equal(await page.getByRole("main").locator("marquee, b, img").count(), 0, tab);
    }
    assert.equal((await page.locator(".terminal").last().innerText()).trim(), "label two\n100%\n<U+202E>reversed");
    assert.deepEqual(
      requested.filter((url) => url.includes("healthz")),
      [],
    );
  });

  test("spells out a character that reorders inline code or a path", async (t) => {
    const findings = [{ severity: "major", path: "a\u202e.py", line: 1, problem: "It calls `b\u202e`." }];
    const page = await stack.signIn(t);
    await page.goto(await play([said("Run `c\u202e`."), finished("review", "1 finding", [{ kind: "findings", findings }])]));
    for (const text of ["a<U+202E>.py:1", "b<U+202E>", "c<U+202E>"]) await page.getByText(text).waitFor();
  });

  test("sends no images with a kind of session that hides them", async (t) => {
    const page = await stack.signIn(t);
    await page.locator("input[type=file]").setInputFiles({ name: "page.png", mimeType: "image/png", buffer: await page.screenshot() });
    await button(page, "Enlarge image 1").waitFor();
    await pick(page, "Kind of session", "Review");
    await send(page, "New session", "main");
    await page.waitForURL("/sessions/*");
    const job = await runner.claim();
    await job.finish(DONE);
    const { task } = await stack.host.admin.get(`sessions/${job.session_id}`);
    assert.deepEqual(task.request.images ?? [], []);
  });

  test("shows Markdown that stalls or overflows some parsers, and loses none of it", async (t) => {
    const page = await stack.signIn(t);
    for (const text of [
      `${"> ".repeat(5000)}deep`,
      "*a ".repeat(8000) + "b* ".repeat(8000),
      "[".repeat(24_000) + "]".repeat(24_000),
    ]) {
      await page.goto(await play([said(text)]));
      assert.equal(await page.locator("[data-type=agent_said]").textContent(), text);
    }
  });

  test("holds only what is near the window, of 50,000 events and of 5,000 changed lines", async (t) => {
    const page = await stack.signIn(t);
    async function scrollTo(share, text) {
      await page.evaluate((share) => window.scrollTo(0, share * document.documentElement.scrollHeight), share);
      await page.getByText(text).first().waitFor();
      const amount = await elements(page);
      assert.ok(amount < MOST_ELEMENTS, `${amount} elements at ${text}`);
    }

    await page.goto(await play([changed("shop", longDiff(5000, 1)), ...longSession(50_000)]));
    await page.getByText("That was the last step.").waitFor();
    await scrollTo(0.5, /^Step 3\d\d\d:/);
    await scrollTo(0, "Step 1:");
    await button(page, "Latest").click();
    await page.getByText("That was the last step.").waitFor();
    await openTab(page, "Console");
    await page.getByText("$ pytest tests/test_6250.py").waitFor();
    await scrollTo(0, "$ pytest tests/test_1.py");
    await openTab(page, "Files");
    await scrollTo(1, "shop/module_999.py");
    await openTab(page, "Changes");
    await scrollTo(0, "total_0_0 = price");
    await scrollTo(1, "total_0_2499 = amount");

    await page.goto(`${await play([changed("shop", longDiff(5000, 250))])}/changes`);
    await page.getByText("250 files changed").waitFor();
    await scrollTo(1, "total_249_9 = amount");
  });

  test("the palette finds the first and the last of more rules than a page holds", async (t) => {
    for (let batch = 0; batch < 11; batch++) {
      const lessons = Array.from({ length: 20 }, (_, index) => {
        const it = lesson(`rule-${batch}-${index}`);
        return { ...it, rule: { ...it.rule, statement: `Keep to ${it.rule.id}.` } };
      });
      const job = await runner.start("shop", newSession().task);
      await job.finish({ status: "waiting", proposal: { kind: "lessons", lessons, files: [] } });
      await stack.host.admin.post(`sessions/${job.session_id}/decision`, { verdict: "approve" });
      await (await runner.claim()).finish({ ...DONE, published: PUBLISHED });
    }
    const page = await stack.signIn(t);
    await button(page, "Search and commands").click();
    for (const name of ["rule-0-0.", "rule-10-19."]) {
      await page.getByRole("combobox", { name: "Search and commands" }).fill(name);
      await page.getByRole("option", { name }).waitFor();
    }
  });

  test("the metrics do not take the rules that they list for all of them", async (t) => {
    const breaches = Array.from({ length: 101 }, (_, line) => ({ ...breach("a.py", line + 1), rule: `rule-${line}` }));
    await play([{ type: "prevented", repository: "shop", breaches }]);
    const page = await stack.signIn(t);
    await page.goto("/metrics");
    await page.getByText("by over 100 rules").waitFor();
  });

  test("loads under 200 KB of gzipped script, all from the server, under a strict policy", async (t) => {
    const draft = await play(draftBuild("shop"));
    for (const [path, text] of [
      ["/", "Ask if large"],
      [draft, "Why it is a draft"],
      ["/metrics", "By model"],
    ]) {
      const page = await stack.signIn(t);
      await page.goto("about:blank");
      const responses = [];
      page.on("response", (response) => responses.push(response));
      const document = await page.goto(path);
      await page.getByText(text).waitFor();

      const policy = document.headers()["content-security-policy"];
      assert.match(policy, /default-src 'self'/);
      assert.doesNotMatch(policy, /unsafe/);
      const scripts = new Set();
      for (const url of responses.map((response) => new URL(response.url()))) {
        assert.equal(url.origin, stack.host.url);
        if (url.pathname.endsWith(".js")) scripts.add(url.pathname);
      }
      let bytes = 0;
      for (const script of scripts) {
        bytes += gzipSync(await page.evaluate(async (path) => (await fetch(path)).text(), script)).length;
      }
      t.diagnostic(`${path} loads ${bytes} bytes of gzipped script`);
      assert.ok(bytes > 50_000 && bytes < 200_000, `${path}: ${bytes} bytes in ${[...scripts]}`);
    }
  });
});
