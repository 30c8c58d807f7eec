import assert from "node:assert/strict";
import { test } from "node:test";
import { lessons, passed, postCorrection, reaches, stage, stageStates } from "../web/support/page.mjs";
import { onEachHost } from "../web/support/stack.mjs";

onEachHost("a proof that does not hold", {}, (stack) => {
  test("a correction that breaks a test is refused, and the test is named", async (t) => {
    const shop = await stack.registerShop();
    const careless = shop.read("shop/refunds.py").replace("if not 0 < amount", "if not 0 <= amount");
    const after = shop.branch("careless", "accepted", { "shop/refunds.py": careless });
    const untouched = shop.state();
    const page = await stack.signIn(t);

    const session = await postCorrection(page, shop, { after });
    await reaches(page, "Refused");

    assert.deepEqual(await stageStates(page), passed(6, "Failed"));
    const evidence = await stage(page, "Baseline kept").innerText();
    assert.match(evidence, /Broken: .*test_refund_must_be_positive/);
    assert.match(evidence, /DID NOT RAISE/);
    assert.equal(await lessons(page).count(), 0);
    const forced = await stack.host.admin.request("POST", `sessions/${session}/decision`, { verdict: "approve" });
    assert.equal(forced.status, 409);
    assert.deepEqual(shop.reflexBranches(), []);
    assert.deepEqual(shop.state(), untouched);
  });

  test("a pasted change of behaviour teaches nothing, and the later stages say that they did not run", async (t) => {
    const shop = await stack.registerShop();
    const path = "shop/pricing.py";
    const after = shop.read(path);
    const page = await stack.signIn(t);

    await postCorrection(page, shop, { pasted: { path, before: after.replace("495", "395"), after } });
    await reaches(page, "Completed");

    assert.deepEqual((await stageStates(page)).slice(2), Array(6).fill("Not run"));
    assert.equal(await page.getByRole("insertion").innerText(), "SHIPPING = 495");
    assert.deepEqual(shop.reflexBranches(), []);
  });

  test("with no tests to run, the approver is told that the baseline did not run", async (t) => {
    const shop = await stack.registerShop();
    shop.git("rm", "--quiet", "-r", "tests", "pyproject.toml");
    shop.git("commit", "--quiet", "--message", "Remove the tests");
    const path = "shop/refunds.py";
    const pasted = { path, before: shop.git("show", `agent:${path}`), after: shop.read(path) };
    const page = await stack.signIn(t);

    await postCorrection(page, shop, { pasted });
    await reaches(page, "Needs approval");

    assert.deepEqual(await stageStates(page), passed(6, "Not run", "Waiting"));
    assert.match(await page.getByRole("form", { name: "Decision" }).innerText(), /Not run: Baseline kept/);
  });

  test("an unknown revision is named, and the correction can be edited and posted again", async (t) => {
    const shop = await stack.registerShop();
    const page = await stack.signIn(t);

    await postCorrection(page, shop, { after: "acepted", words: "Use structlog." });
    await reaches(page, "Failed");
    assert.match(await page.locator(".notice").innerText(), /acepted/);
    assert.deepEqual(await stageStates(page), passed(0));

    await page.getByRole("link", { name: "Edit and post again" }).click();
    await page.getByLabel("Accepted revision").fill("accepted");
    assert.equal(await page.getByLabel("What you told the agent").inputValue(), "Use structlog.");
    await page.getByLabel("Accepted revision").press("Enter");
    await reaches(page, "Needs approval");
  });
});
