// A rollout in Chromium, with a real runner and no forge.

import assert from "node:assert/strict";
import { rename } from "node:fs/promises";
import { dirname } from "node:path";
import { test } from "node:test";
import { approved, run } from "../conformance/driving.mjs";
import { Project } from "../support/project.mjs";
import { audit } from "../web/support/audit.mjs";
import { button, link, openTab, region } from "../web/support/page.mjs";
import { onOneHost } from "../web/support/stack.mjs";
import { addMember, PRINTS, ruleFiles } from "./rollouts-support.mjs";

onOneHost("the rollouts' pages", { runner: false }, (stack) => {
  test("a rule is promoted, previewed, approved, exempted from and merged", async (t) => {
    const { host } = stack;
    const contents = {
      shop: ruleFiles("no-print", { rationale: "Printed text <b>never</b> reaches the log." }),
      billing: { "bill.py": PRINTS, "legacy/old.py": PRINTS },
      web: ruleFiles("no-print", { statement: "Our own." }),
    };
    const projects = {};
    for (const [name, files] of Object.entries(contents)) {
      const project = (projects[name] = await Project.create(t));
      Object.entries(files).forEach(([path, text]) => project.write(path, text));
      await project.commit("Add");
      await host.admin.post("repositories", { name, source: project.root });
    }
    await host.startRunner({ roots: Object.values(projects).map(({ root }) => dirname(root)) });
    const author = await stack.signIn(t, { member: (await addMember(host, "Author", "maintainer")).id });

    await author.goto("/memory");
    await openTab(author, "Rollouts");
    await button(author, "Promote a rule").click();
    await author.getByLabel("From").selectOption({ label: "shop" });
    await author.getByLabel("The rule's id").fill("no-print");
    await author.getByLabel("To every repository").uncheck();
    await author.getByLabel("billing", { exact: true }).check();
    await audit(author);
    await button(author, "Preview it").click();
    await author.getByText("may not approve it").waitFor();
    await button(author, "Add a repository").click();
    await button(author, "Add it").click();
    await author.getByText("Id is taken").waitFor();

    const page = await stack.signIn(t);
    await page.goto("/inbox");
    await link(region(page, "Rollouts to decide on"), "Log instead of printing.").click();
    await page.getByText("<b>never</b>").waitFor();
    await button(page, "Matches 2 places in existing code").click();
    await page.getByText("legacy/old.py:2").waitFor();
    await audit(page);
    await button(page, "Grant an exemption").click();
    await page.getByLabel("Paths").fill(" legacy \n\n");
    await page.getByLabel("Reason").fill("It is being replaced.");
    await button(page, "Grant it").click();
    await button(page, "Matches 1 place in existing code").waitFor();
    await button(page, "Approve to warn").click();

    const targets = region(page, "Repositories");
    const branch = await targets.getByText(/^reflex\/rule-no-print-/).innerText();
    await audit(page);
    await projects.billing.git("merge", branch);
    await button(page, "Look at billing again").click();
    await targets.getByText("Warns", { exact: true }).waitFor();
    await button(page, "Approve to block").click();
    await targets.getByText("To block, merge").waitFor();
    assert.match(await projects.billing.git("show", `${branch}:.reflex/rules/no-print.yml`), /level: block[^]*- legacy/);
    await link(targets, "Session").click();
    await page.getByText("is ready to merge").first().waitFor();
    await audit(page);

    await link(page, "See the rollouts").click();
    await page.getByText("in force in 1 of 2 repositories").waitFor();
    await button(page, "Change the policy").click();
    await page.getByLabel("Approvals").fill("2");
    await button(page, "Save").click();
    await page.getByText("2 organization-wide maintainers").waitFor();
    await audit(page);

    // A rule has a page once this server has had a part in it.
    projects.shop.write(".reflex/rules/lint.yml", ruleFiles("lint", { checks: [{ kind: "command", run: "make lint" }] })[".reflex/rules/lint.yml"]);
    await projects.shop.commit("Lint");
    const editor = await addMember(host, "Editor", "maintainer");
    const edit = await approved(editor, { kind: "revise", rule: "lint", change: { action: "edit", statement: "Lint it." } });
    await projects.shop.git("merge", edit.branch);
    await run(editor, { kind: "read", revision: "HEAD" });
    const moveTargets = (from, to) => Promise.all([projects.billing, projects.web].map(({ root }) => rename(`${root}/${from}`, `${root}/${to}`)));
    await moveTargets(".git", "away");
    await author.goto(`/memory/${edit.repository_id}/lint`);
    await button(author, "Promote").click();
    await audit(author);
    await button(author, "Preview it").click();
    await author.getByText("may not approve it").waitFor();

    await page.goto(author.url());
    await button(page, "Retry the 2 that failed").waitFor();
    await audit(page);
    await moveTargets("away", ".git");
    await button(page, "Retry the 2 that failed").click();
    await targets.getByText("Not in force").nth(1).waitFor();
    await button(page, "Accept in billing").click();
    await page.getByRole("dialog").getByText("make lint").waitFor();
    await audit(page);
    await button(page, "Accept the command").click();
    await targets.getByText(/^Accepted by/).waitFor();
    assert.deepEqual([await button(page, "Accept in billing").count(), await button(page, "Accept in web").count()], [0, 1]);
  });
});
