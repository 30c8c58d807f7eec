import assert from "node:assert/strict";
import { test } from "node:test";
import { withGitHub } from "./fixtures.mjs";
import { journey } from "./journey.mjs";

withGitHub("a real runner", (world) => {
  test("takes a mention to a green pull request, through red CI and a conflict", async (t) => {
    const { repo, github } = world;
    const methods = ["openIssue", "say", "said", "setStatus", "pushToMain", "git"];
    const forge = Object.fromEntries(methods.map((name) => [name, repo[name].bind(repo)]));
    const exposed = await journey(t, world, { ...forge, pulls: () => repo.pulls.map((it) => repo.shown(it)) });
    assert.deepEqual([...github.tokens.keys()].filter((token) => exposed.includes(token)), []);
  });
});
