// The fake GitHub's reviews. As on GitHub, a comment must be on a line that git's own diff shows.

import assert from "node:assert/strict";
import { Refusal } from "./routes.mjs";

const PULL = "/repos/{owner}/{repo}/pulls/{pull_number}";

function checkAnchor(repo, number, commit, { path, line, side }) {
  const { target } = repo.issues[number - 1];
  const diff = repo.git("diff", "--no-color", "--unified=3", `${target}...${commit}`, "--", path);
  const hunks = diff.matchAll(side === "LEFT" ? /^@@ -(\d+)(?:,(\d+))?/gm : /^@@ \S+ \+(\d+)(?:,(\d+))?/gm);
  const isShown = [...hunks].some(([, start, length = 1]) => line >= +start && line < +start + +length);
  if (!isShown || repo.collapsed?.includes(path)) throw new Refusal(422, "Line could not be resolved");
}

function add(repo, number, user, { body, path, line, side }) {
  const comment = repo.comment(number, user, body, { path, line, side });
  return Object.assign(comment, { html_url: `${repo.issues[number - 1].html_url}#discussion_r${comment.id}` });
}

export const REVIEW_ROUTES = {
  [`POST ${PULL}/reviews`]: ({ repo, pull_number, user, body: { event, body, commit_id, comments = [] } }) => {
    const number = Number(pull_number);
    assert.equal(event, "COMMENT", "Reflex neither approves nor blocks");
    assert.ok(body && body.length <= 65_536, "a review that comments needs a body that fits");
    for (const comment of comments) checkAnchor(repo, number, commit_id, comment);
    for (const comment of comments) add(repo, number, user, comment);
    repo.reviews.push({ id: repo.reviews.length + 1, number, user, body, state: "COMMENTED" });
    return repo.reviews.at(-1);
  },
  [`POST ${PULL}/comments`]: ({ repo, pull_number, user, body }) => {
    checkAnchor(repo, Number(pull_number), body.commit_id, body);
    return add(repo, Number(pull_number), user, body);
  },
};

/** The GraphQL calls about review threads. It gives one thread to a page. */
export function answerOnThreads(repo, query, { number, after, id }) {
  if (id) {
    const [, verb] = /\{ ((?:un)?resolveReviewThread)\(input: \{ threadId: \$id \}\)/.exec(query);
    repo.comments.find((it) => it.id === Number(id.split("/")[1])).resolved = verb === "resolveReviewThread";
    return { [verb]: { clientMutationId: null } };
  }
  const roots = repo.comments.filter((it) => it.number === number && it.path && !it.in_reply_to_id);
  const at = Number(after ?? 0);
  const node = ({ id }) => ({ id: `${repo.name}/${id}`, comments: { nodes: [{ fullDatabaseId: `${id}` }] } });
  const pageInfo = { hasNextPage: at + 1 < roots.length, endCursor: `${at + 1}` };
  return { repository: { pullRequest: { reviewThreads: { pageInfo, nodes: roots.slice(at, at + 1).map(node) } } } };
}
