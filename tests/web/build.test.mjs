import assert from "node:assert/strict";
import { test } from "node:test";
import { until } from "../support/process.mjs";
import { APPROVES, calls, plans, routes, startRunnerWithModel } from "./support/model.mjs";
import { button, heading, link, openTab, reaches, region, send, stageStates, startsAgain } from "./support/page.mjs";
import { onEachHost } from "./support/stack.mjs";

const CANCEL = `"""Cancelling an order."""

from shop.orders import Order
from shop.refunds import refund


def cancel(order: Order) -> None:
    if order.refunded < order.paid:
        refund(order, order.paid - order.refunded)
`;

const TEST = `from shop.cancel import cancel
from shop.orders import Order


def test_cancelling_refunds_the_rest():
    order = Order(id=1, paid=2000, refunded=500)
    cancel(order)
    assert order.refunded == 2000
`;

onEachHost("a Build session", { runner: false }, (stack) => {
  test("goes from free text to a verified branch, and takes a follow-up and a cancel", async (t) => {
    const model = await startRunnerWithModel(t, stack);
    const told = () => JSON.stringify(model.requests.at(-1));
    const shop = await stack.registerShop("shop");
    await stack.registerShop("storefront");
    const page = await stack.signIn(t);

    model.steps.push(routes({ question: "In **shop** or in storefront?" }));
    await send(page, "New session", "Let support cancel an order.");
    await reaches(page, "Needs an answer");
    model.steps.push(
      routes({ repositories: ["shop"], title: "Cancel an order" }),
      calls("read_file", { path: "shop/refunds.py" }),
      plans("large", "1. Add `shop/cancel.py`.\n2. Test it."),
    );
    await send(page, "Follow-up", "In shop.");
    await reaches(page, "Needs approval");
    await heading(page, "Cancel an order").waitFor();
    assert.deepEqual((await stageStates(page)).slice(0, 3), ["Passed", "Waiting", "Not started"]);

    const held = Promise.withResolvers();
    model.steps.push(
      calls("write_file", { path: "shop/cancel.py", content: CANCEL }),
      // A runner reports the diff at most every three seconds.
      calls("shell", { command: "echo sandboxed-$((6 * 7)); sleep 3" }),
      () => held.promise,
      { say: "Cancel an order by refunding what is left" },
      APPROVES,
    );
    await button(region(page, "Proposed plan"), "Edit").click();
    await page.getByRole("textbox", { name: "Plan" }).fill("Refund only what is left.");
    await page.reload();
    await button(page, "Approve my version").click();

    // The diff is there while the agent is still at work, and so it is after a reload.
    await openTab(page, "Changes");
    await page.getByRole("insertion").getByText("Cancelling an order.").waitFor();
    await page.reload();
    await page.getByRole("insertion").getByText("Cancelling an order.").waitFor();
    await reaches(page, "Running");
    assert.match(told(), /Refund only what is left\./);
    held.resolve(calls("write_file", { path: "tests/test_cancel.py", content: TEST }));
    await reaches(page, "Completed");
    await page.getByText("2 files changed in shop").waitFor();
    assert.deepEqual(await stageStates(page), [...Array(6).fill("Passed"), "Not run"]);

    for (const [tab, text] of [
      ["Checks", /25 .*passed/],
      ["Console", "sandboxed-42"],
      ["Files", "shop/refunds.py"],
      ["Cost", "anthropic/scripted"],
      ["Conversation", "Ready for review"],
    ]) {
      await openTab(page, tab);
      await page.locator("nav.tabs + *").getByText(text).first().waitFor();
    }
    const [branch] = shop.reflexBranches();
    await page.getByRole("article", { name: "Branch of shop" }).getByText(branch).waitFor();
    assert.equal(shop.git("show", `${branch}:shop/cancel.py`), CANCEL.trimEnd());

    model.steps.push({ say: "Thinking about it", then: "hang" });
    const image = { name: "page.png", mimeType: "image/png", buffer: await page.screenshot() };
    await page.locator("input[type=file]").setInputFiles(image);
    await button(page, "Enlarge image 1").waitFor();
    await send(page, "Follow-up", "Log it too, as in this picture.");
    await startsAgain(page);
    await until(() => model.waiting === 1, "the model to be asked");
    assert.ok(told().includes("Log it too") && told().includes(image.buffer.toString("base64")));
    await button(page, "Cancel session").click();
    await reaches(page, "Cancelled");
    await openTab(page, "Checks");
    await page.getByText("from an earlier round").waitFor();
    assert.deepEqual(model.faults, []);

    await link(page, "Correct this patch").click();
    assert.equal(await page.getByRole("textbox", { name: "shop/cancel.py" }).inputValue(), CANCEL);
  });
});
