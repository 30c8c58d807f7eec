// What the fake GitHub answers. A route gives its answer's fields, or throws a refusal.

import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";

export class Refusal extends Error {
  constructor(status, message, headers = {}) {
    super(message);
    Object.assign(this, { status, headers });
  }
}

function found(value) {
  if (!value) throw new Refusal(404, "Not Found");
  return value;
}

const REPO = "/repos/{owner}/{repo}";
const comment = (repo, id) => found(repo.comments.find((it) => it.id === Number(id)));
const pull = (repo, number) => found(repo.pulls.find((it) => it.number === Number(number)));
const edit = ({ repo, body, comment_id }) => Object.assign(comment(repo, comment_id), body);

/** Annotations add up from one report to the next. */
function report(run, body) {
  assert.ok(body.output.annotations.length <= 50, "too many annotations at once");
  run.annotations.push(...body.output.annotations);
  return Object.assign(run, body);
}

/** Those that take the App's JWT, or nothing. */
export const APP_ROUTES = {
  "GET /app": ({ github }) => ({ id: github.app.id, slug: github.app.slug }),
  "POST /app-manifests/{code}/conversions": ({ github, code }) => {
    found(github.manifestCodes.delete(code));
    return { ...github.app, ...github.oauth.client, webhook_secret: github.webhookSecret };
  },
  [`GET ${REPO}/installation`]: () => ({ id: 1 }),
  "POST /app/installations/{installation_id}/access_tokens": ({ github, body }) => {
    assert.equal(body.repositories.length, 1, "a token is for one repository");
    const token = `ghs_${randomUUID()}`;
    github.tokens.set(token, { repository: body.repositories[0], ...body.permissions });
    return { token, expires_at: new Date(Date.now() + 3_600_000).toISOString() };
  },
  "GET /app/hook/deliveries": ({ github }) => github.deliveries.toReversed(),
  "POST /app/hook/deliveries/{delivery_id}/attempts": async ({ github, delivery_id }) => {
    const { event, payload, guid } = found(github.deliveries[delivery_id - 1]);
    await github.send(event, payload, guid);
    return {};
  },
};

export const ROUTES = {
  "GET /user": ({ user }) => user,
  [`GET ${REPO}`]: ({ repo }) => repo.summary,
  [`GET ${REPO}/branches/{branch}`]: ({ repo, branch }) =>
    found(repo.git("branch", "--list", decodeURIComponent(branch))) && { protected: repo.protected },
  [`GET ${REPO}/collaborators/{username}/permission`]: ({ repo, username }) => ({
    permission: repo.writers.includes(username) ? "write" : "read",
  }),

  [`GET ${REPO}/issues`]: ({ repo, query }) =>
    repo.issues
      .filter((it) => [it.state, "all"].includes(query.get("state") ?? "open"))
      .filter((it) => !(Date.parse(it.updated_at) < Date.parse(query.get("since"))))
      .map((it) => ({ ...it, ...(it.branch && { pull_request: {} }) }))
      .sort((a, b) => (query.get("direction") === "asc" ? 1 : -1) * (a.number - b.number)),
  [`POST ${REPO}/issues`]: ({ repo, body, user }) => repo.fileIssue(user, body),
  [`GET ${REPO}/issues/{issue_number}`]: ({ repo, issue_number }) => {
    const issue = found(repo.issues[issue_number - 1]);
    return { ...issue, ...(issue.branch && { pull_request: {} }) };
  },
  [`GET ${REPO}/issues/{issue_number}/comments`]: ({ repo, issue_number }) =>
    repo.comments.filter((it) => it.number === Number(issue_number) && !it.path),
  [`POST ${REPO}/issues/{issue_number}/comments`]: ({ repo, issue_number, body, user }) =>
    repo.comment(Number(issue_number), user, body.body),
  [`PATCH ${REPO}/issues/comments/{comment_id}`]: edit,
  [`GET ${REPO}/pulls/{pull_number}/comments`]: ({ repo, pull_number }) =>
    repo.comments.filter((it) => it.number === Number(pull_number) && it.path),
  [`POST ${REPO}/pulls/{pull_number}/comments/{comment_id}/replies`]: ({ repo, comment_id, body, user }) => {
    const { id, number, path, in_reply_to_id } = comment(repo, comment_id);
    assert.equal(in_reply_to_id, undefined, "a reply goes to its thread's first comment");
    return repo.comment(number, user, body.body, { path, in_reply_to_id: id });
  },
  [`PATCH ${REPO}/pulls/comments/{comment_id}`]: edit,

  [`GET ${REPO}/dependabot/alerts`]: ({ repo }) => repo.alerts,
  [`GET ${REPO}/actions/runs`]: ({ repo }) => ({ workflow_runs: repo.failedRuns }),

  [`GET ${REPO}/pulls`]: ({ repo, query }) =>
    repo.pulls
      .filter((it) => [null, `team:${it.branch}`].includes(query.get("head")))
      .filter((it) => ["all", it.state].includes(query.get("state")))
      .map((it) => repo.shown(it)),
  [`POST ${REPO}/pulls`]: ({ repo, body: { head, base, ...fields }, user }) => {
    assert.ok(!repo.pulls.some((it) => it.branch === head && it.state === "open"), "a second pull request");
    [head, base].forEach((branch) => repo.git("rev-parse", "--verify", `refs/heads/${branch}`));
    const opened = repo.openPull(head, user, { ...fields, target: base });
    if (repo.echoes) void repo.announce();
    return repo.shown(opened);
  },
  [`GET ${REPO}/pulls/{pull_number}`]: ({ repo, pull_number }) => repo.shown(pull(repo, pull_number)),
  [`PATCH ${REPO}/pulls/{pull_number}`]: ({ repo, pull_number, body }) =>
    repo.shown(Object.assign(pull(repo, pull_number), body)),

  [`GET ${REPO}/pulls/{pull_number}/reviews`]: ({ repo, pull_number }) =>
    repo.reviews.filter((it) => it.number === Number(pull_number)),

  [`POST ${REPO}/statuses/{sha}`]: ({ repo, sha, body }) => {
    assert.ok(body.description.length <= 140, "a status's description is too long");
    repo.statuses = [...repo.statuses.filter((it) => it.sha !== sha || it.context !== body.context), { sha, ...body }];
    return body;
  },
  [`POST ${REPO}/check-runs`]: ({ github, repo, user, body }) => {
    assert.equal(user.type, "Bot", "only an App makes check runs");
    repo.runs.push({ id: repo.runs.length + 1, app: { id: github.app.id, slug: github.app.slug }, annotations: [] });
    return report(repo.runs.at(-1), body);
  },
  [`PATCH ${REPO}/check-runs/{check_run_id}`]: ({ repo, check_run_id, body }) =>
    report(found(repo.runs[check_run_id - 1]), body),
  [`GET ${REPO}/commits/{ref}/status`]: ({ repo, ref }) => ({
    statuses: repo.statuses.filter((it) => it.sha === ref),
  }),
  [`GET ${REPO}/commits/{ref}/check-runs`]: ({ repo, ref, query }) => ({
    check_runs: repo.runs.filter((it) => it.head_sha === ref && it.name === (query.get("check_name") ?? it.name)),
  }),
  [`GET ${REPO}/check-runs/{check_run_id}/annotations`]: ({ repo, check_run_id }) =>
    repo.runs[check_run_id - 1].annotations,
  [`GET ${REPO}/actions/jobs/{job_id}/logs`]: ({ github, repo, job_id }) => {
    found(repo.runs[job_id - 1].log);
    throw new Refusal(302, "Found", { location: `${github.url}/logs/${repo.name}/${job_id}` });
  },
};
