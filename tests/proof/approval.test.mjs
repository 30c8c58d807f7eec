import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { test } from "node:test";
import { environment, REFLEX } from "../support/hosts.mjs";
import {
  approve,
  button,
  lessons,
  passed,
  postCorrection,
  reaches,
  region,
  reword,
  stage,
  stageStates,
} from "../web/support/page.mjs";
import { onEachHost } from "../web/support/stack.mjs";

const MEMORY = /^(\.reflex\/|\.agents\/|\.claude\/|\.codex\/|AGENTS\.md$|\.gitattributes$)/;

const reflex = (shop, ...args) => spawnSync(REFLEX, args, { cwd: shop.path, env: environment(), encoding: "utf8" });

onEachHost("approval", {}, (stack) => {
  test("the demo's correction becomes rules on a branch, and nothing else changes", async (t) => {
    const shop = stack.createShop();
    shop.write({ "notes.txt": "untracked\n", "README.md": "half edited\n" });
    const untouched = shop.state();
    const page = await stack.signIn(t);

    await page.getByRole("link", { name: "Settings" }).click();
    await page.getByLabel("Name").fill(shop.name);
    await page.getByLabel("Source").fill(shop.path);
    await button(page, "Register").click();
    await button(page, `Edit ${shop.name}`).waitFor();

    await postCorrection(page, shop, { words: "We log with structlog and test with pytest." });
    await reaches(page, "Needs approval");
    assert.deepEqual(await stageStates(page), passed(7, "Waiting"));
    const diff = region(page, "Correction");
    assert.match(await diff.getByRole("deletion").first().innerText(), /print\(f"Refunded/);
    assert.equal(await diff.getByRole("insertion").first().innerText(), "import structlog");

    const baseline = stage(page, "Baseline kept");
    for (const name of ["Before", "After"]) {
      const counts = await baseline.getByRole("row", { name }).getByRole("cell").allInnerTexts();
      assert.deepEqual(counts.slice(0, 3), ["24", "0", "0"]);
    }
    assert.match(await baseline.innerText(), /renamed 5 tests[^]*Run in bubblewrap/);

    const statements = await lessons(page).getByRole("heading").allInnerTexts();
    assert.match(statements.join("\n"), /print/);
    assert.match(statements.join("\n"), /assertEqual/);
    await page.getByRole("button", { name: "Files that approval writes" }).click();
    const promised = await region(page, "proposed rules").locator(".diff-path").allTextContents();
    assert.deepEqual(shop.reflexBranches(), []);

    await approve(page);
    await reaches(page, "Completed");
    assert.deepEqual(await stageStates(page), passed(8));

    const [branch, ...others] = shop.reflexBranches();
    assert.deepEqual(others, []);
    await page.getByText(branch, { exact: true }).waitFor();
    assert.equal(shop.git("rev-parse", `${branch}^`), shop.git("rev-parse", "main"));
    const written = shop.lines("diff", "--name-only", "main", branch);
    assert.deepEqual(written.toSorted(), promised.toSorted());
    written.forEach((path) => assert.match(path, MEMORY));
    assert.deepEqual(shop.state(), untouched);

    await page.getByRole("link", { name: "Memory", exact: true }).click();
    const rows = page.getByRole("listitem").filter({ hasText: "Approved, not yet merged" });
    await rows.first().waitFor();
    assert.deepEqual((await rows.getByRole("link").allInnerTexts()).toSorted(), statements.toSorted());

    await page.getByRole("link", { name: "Metrics" }).click();
    await page.getByRole("link", { name: `in force 0 ${statements.length} not yet merged` }).waitFor();
  });

  test("once merged, the rules stop the mistake, and are not learned twice", async (t) => {
    const shop = await stack.registerShop();
    const page = await stack.signIn(t);
    await postCorrection(page, shop);
    await approve(page);
    await reaches(page, "Completed");
    const branches = shop.reflexBranches();
    shop.git("merge", "--ff-only", ...branches);

    assert.equal(reflex(shop, "eval").status, 0);
    shop.write({ "shop/receipts.py": 'def send(order):\n    print(f"Sent a receipt for {order.id}")\n' });
    const check = reflex(shop, "check", "--format", "json");
    assert.deepEqual(
      JSON.parse(check.stdout).map(({ path, start_line }) => [path, start_line]),
      [["shop/receipts.py", 2]],
    );

    await postCorrection(page, shop);
    await reaches(page, "Completed");
    assert.deepEqual(await stageStates(page), passed(7));
    assert.deepEqual(shop.reflexBranches(), branches);
    await page.goto("/memory?status=merged");
    await page.getByRole("link", { name: /print/ }).click();
    await region(page, "Origin").waitFor();
    await page.getByText("In force", { exact: true }).waitFor();
    await page.getByRole("link", { name: "See the proof" }).click();
    await reaches(page, "Completed");
    assert.deepEqual(await stageStates(page), passed(8));
  });

  test("only the rules that were kept are written, in the approver's words", async (t) => {
    const shop = await stack.registerShop();
    const page = await stack.signIn(t);
    await postCorrection(page, shop);
    await reaches(page, "Needs approval");

    const statement = "Journalise avec structlog: jamais «print», même en déboguant.";
    const id = await lessons(page).filter({ hasText: "print" }).getAttribute("aria-label");
    await reword(page.getByRole("article", { name: id, exact: true }), statement);
    for (const box of await page.getByRole("checkbox").all()) await box.uncheck();
    assert.ok(await button(page, "Approve").isDisabled());
    await page.getByRole("checkbox", { name: `Keep ${id}`, exact: true }).check();

    // An approver's work survives a reload.
    await page.reload();
    await button(page, "Approve 1 rule").click();
    await reaches(page, "Completed");

    const [branch] = shop.reflexBranches();
    assert.deepEqual(shop.lines("ls-tree", "--name-only", `${branch}:.reflex/rules`), [`${id}.yml`]);
    for (const path of [`.reflex/rules/${id}.yml`, "AGENTS.md"]) {
      assert.ok(shop.git("show", `${branch}:${path}`).includes(statement), path);
    }
    await page.getByRole("heading", { name: statement }).waitFor();
  });

  test("the approver sees where a rule fires in existing code, and may still approve", async (t) => {
    const shop = await stack.registerShop();
    const old = { "shop/cli.py": 'def main():\n    print("usage")\n' };
    const versions = { before: shop.branch("one", "agent", old), after: shop.branch("two", "accepted", old) };
    const page = await stack.signIn(t);
    await postCorrection(page, shop, versions);

    const lesson = lessons(page).filter({ hasText: "print" });
    await lesson.getByRole("button", { name: "Also fires in 1 existing place" }).click();
    await lesson.getByText("shop/cli.py:2").waitFor();
    await approve(page);
    await reaches(page, "Completed");
  });

  test("a rejection writes nothing, and another reviewer's page follows it", async (t) => {
    const shop = await stack.registerShop();
    const untouched = shop.state();
    const page = await stack.signIn(t);
    const session = await postCorrection(page, shop);
    const { member } = await stack.host.admin.post("members", { name: "Reviewer", role: "maintainer" });
    const other = await stack.signIn(t, { member: member.id });
    await other.goto(`/sessions/${session}`);

    await button(other, "Reject").click();
    await other.getByLabel("Why not?").fill("Scripts may print.");
    await other.keyboard.press("Enter");

    await reaches(page, "Rejected");
    await page.getByText("Rejected by Reviewer: Scripts may print.").waitFor();
    assert.deepEqual(await stageStates(page), passed(7));
    assert.equal(await page.getByRole("form", { name: "Decision" }).count(), 0);
    assert.deepEqual(shop.reflexBranches(), []);
    assert.deepEqual(shop.state(), untouched);
    assert.deepEqual((await stack.host.admin.get(`rules?repository=${shop.name}`)).rules, []);
  });
});
