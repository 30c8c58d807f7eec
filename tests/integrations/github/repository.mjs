// One repository of the fake GitHub: real git, and what people and CI do around it.

import { execFileSync, spawnSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";

export const EXAMPLES = createRequire(import.meta.url)("@octokit/webhooks-examples");

export const MAINTAINER = { id: 1, login: "maintainer", type: "User" };
export const STRANGER = { id: 2, login: "stranger", type: "User" };

const now = () => new Date().toISOString().replace(/\.\d+/, "");

/** A published payload of this event, with `fields` laid over it. */
function payload(event, fields) {
  const { examples } = EXAMPLES.find((it) => it.name === event);
  const example = examples.find((it) => it.action === fields.action) ?? examples[0];
  const overlaid = ([name, value]) => [name, typeof value === "object" ? { ...example[name], ...value } : value];
  return { ...example, ...Object.fromEntries(Object.entries(fields).map(overlaid)) };
}

export class Repository {
  writers = [MAINTAINER.login];
  protected = true;
  issues = [];
  pulls = [];
  comments = [];
  statuses = [];
  runs = [];
  failedRuns = [];
  alerts = [];
  reviews = [];
  /** Whether what Reflex pushes and opens is announced by webhooks too. */
  echoes = false;
  #mergeable = {};

  constructor(github, name) {
    Object.assign(this, { github, name, folder: join(github.folder, "team", `${name}.git`) });
    this.source = `${github.url}/team/${name}.git`;
    this.summary = { full_name: `team/${name}`, default_branch: "main" };
    execFileSync("git", ["init", "--quiet", "--bare", "--initial-branch", "main", this.folder]);
    this.git("config", "uploadpack.allowAnySHA1InWant", "true");
    this.commit("main", { "README.md": "A shop.\n" });
  }

  git(...args) {
    return execFileSync("git", ["-C", this.folder, ...args], { encoding: "utf8" }).trim();
  }

  #tip(branch) {
    // Starting git costs a hundred times as much.
    const loose = join(this.folder, "refs/heads", branch);
    if (existsSync(loose)) return readFileSync(loose, "utf8").trim();
    const args = ["-C", this.folder, "rev-parse", "--quiet", "--verify", `refs/heads/${branch}`];
    return spawnSync("git", args, { encoding: "utf8" }).stdout.trim();
  }

  /** Commits to `branch`, which starts from main if it is new. Gives the commit's id. */
  commit(branch, files) {
    const data = (text) => `data ${Buffer.byteLength(text)}\n${text}\n`;
    const parent = this.#tip(branch) || this.#tip("main");
    const input = [
      `commit refs/heads/${branch}\ncommitter Developer <developer@example.com> now\n${data("Change")}`,
      parent && `from ${parent}\n`,
      ...Object.entries(files).map(([path, text]) => `M 644 inline ${path}\n${data(text)}`),
    ].join("");
    execFileSync("git", ["-C", this.folder, "fast-import", "--quiet", "--date-format=now"], { input });
    return this.#tip(branch);
  }

  shown(pull) {
    const side = (ref) => ({ ref, sha: this.#tip(ref), repo: this.summary });
    const fork = pull.isFork && { repo: { full_name: `stranger/${this.name}` } };
    const sides = pull.sides ?? { head: { ...side(pull.branch), ...fork }, base: side(pull.target) };
    return { ...pull, ...sides, mergeable: this.#merges(this.#tip(pull.target), this.#tip(pull.branch)) };
  }

  #merges(...commits) {
    const merge = () => spawnSync("git", ["-C", this.folder, "merge-tree", "--write-tree", ...commits]).status === 0;
    return (this.#mergeable[commits] ??= merge());
  }

  #open(user, fields) {
    const number = this.issues.length + 1;
    this.issues.push({ number, user, state: "open", created_at: now(), updated_at: now(), ...fields });
    return this.issues.at(-1);
  }

  fileIssue(user, fields) {
    const issue = this.#open(user, fields);
    return Object.assign(issue, { html_url: `${this.github.url}/team/${this.name}/issues/${issue.number}` });
  }

  openPull(branch, user, fields) {
    const pull = this.#open(user, { branch, target: "main", merged: false, draft: false, ...fields });
    pull.html_url = `${this.github.url}/team/${this.name}/pull/${pull.number}`;
    pull.node_id = `${this.name}/${pull.number}`;
    this.pulls.push(pull);
    return pull;
  }

  comment(number, user, body, fields) {
    const id = (this.comments.at(-1)?.id ?? 0) + 1;
    this.comments.push({ id, number, user, body, created_at: now(), updated_at: now(), ...fields });
    this.issues[number - 1].updated_at = now();
    return this.comments.at(-1);
  }

  /** What Reflex has written in an issue or a pull request. */
  said(number) {
    const isOwn = (it) => it.number === number && it.body.startsWith("<!-- reflex:");
    return this.comments.filter(isOwn).map((it) => it.body);
  }

  // Each of these sends its webhook.

  emit(event, fields) {
    return this.github.send(event, payload(event, { repository: this.summary, sender: MAINTAINER, ...fields }));
  }

  async openIssue(title, body, sender = MAINTAINER) {
    const issue = this.#open(sender, { title, body });
    await this.emit("issues", { action: "opened", issue, sender });
    return issue.number;
  }

  async say(number, body, sender = MAINTAINER, fields = {}) {
    const [subject, comment] = [this.issues[number - 1], this.comment(number, sender, body, fields)];
    const [event, about] = fields.path
      ? ["pull_request_review_comment", { pull_request: subject }]
      : ["issue_comment", { issue: { ...subject, pull_request: subject.branch && {} } }];
    await this.emit(event, { action: "created", comment, sender, ...about });
    return comment;
  }

  close(pull, merged) {
    const { head, base } = this.shown(pull);
    Object.assign(pull, { state: "closed", merged, sides: pull.sides ?? { head, base }, updated_at: now() });
    return this.emit("pull_request", { action: "closed", pull_request: pull });
  }

  /** Squashes it into its base, and deletes its branch. */
  async merge(pull) {
    const { head, base } = this.shown(pull);
    const tree = this.git("merge-tree", "--write-tree", base.sha, head.sha);
    const identity = ["-c", "user.name=GitHub", "-c", "user.email=noreply@example.com"];
    this.git("branch", "--force", base.ref, this.git(...identity, "commit-tree", tree, "-p", base.sha, "-m", pull.title));
    this.git("branch", "--delete", "--force", head.ref);
    Object.assign(pull, { merged_by: MAINTAINER, sides: { head, base } });
    await this.close(pull, true);
    await this.emit("push", { ref: `refs/heads/${base.ref}` });
  }

  /** Tells of each pull request that is new or has moved. */
  async announce() {
    for (const pull of this.pulls.filter((it) => it.state === "open" && it.announced !== this.#tip(it.branch))) {
      const action = pull.announced ? "synchronize" : "opened";
      Object.assign(pull, { announced: this.#tip(pull.branch), updated_at: now() });
      await this.emit("pull_request", { action, pull_request: pull, sender: pull.user });
    }
  }

  async pushToMain(files) {
    this.commit("main", files);
    await this.emit("push", { ref: "refs/heads/main" });
  }

  /** A job of Actions ends. */
  finishRun(head_sha, conclusion, { name = "tests", log, annotations = [] } = {}) {
    const output = { annotations_count: annotations.length };
    const run = { id: this.runs.length + 1, name, head_sha, status: "completed", conclusion, output };
    this.runs.push({ ...run, app: { slug: "github-actions" }, log, annotations });
    return this.emit("check_run", { action: "completed", check_run: run });
  }

  setStatus(sha, state, description) {
    this.statuses = [...this.statuses.filter((it) => it.sha !== sha || it.context !== "ci"), { sha, state, description, context: "ci" }];
    return this.emit("status", { sha, state });
  }
}
