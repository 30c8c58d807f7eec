// A fake of the part of Jira Cloud that filing uses. As in the real one, its search lags.

import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";

export const TOKEN = "atlassian-token-of-the-tests";
const PAGE = 2;

export class Jira {
  issues = [];
  /** How many of the issues its search finds. */
  indexed = 0;
  faults = [];
  /** What happens to the next request that creates an issue: "lose the answer", or a status. */
  mishap;
  isDown = false;
  /** The status with which it answers for a single issue, if that is to fail. */
  readFails;

  static async start() {
    const jira = new Jira();
    const server = createServer((request, response) =>
      jira.#serve(request).then(
        ([status, body]) => (status ? response.writeHead(status).end(JSON.stringify(body)) : response.destroy()),
        (error) => response.writeHead(500).end(void jira.faults.push(error.message)),
      ),
    );
    await once(server.listen(0, "127.0.0.1"), "listening");
    jira.url = `http://127.0.0.1:${server.address().port}`;
    jira.stop = () => server.close().closeAllConnections();
    return jira;
  }

  add(fields) {
    const status = { name: "To Do", statusCategory: { key: "new" } };
    const issue = { key: `SHOP-${this.issues.length + 1}`, fields: { labels: [], status, resolution: null, ...fields } };
    return this.issues[this.issues.push(issue) - 1];
  }

  close(issue, resolution) {
    Object.assign(issue.fields, { status: { name: "Done", statusCategory: { key: "done" } }, resolution: { name: resolution } });
  }

  index() {
    this.indexed = this.issues.length;
  }

  async #serve(request) {
    const [{ pathname, searchParams }, bytes] = [new URL(request.url, this.url), await buffer(request)];
    assert.equal(request.headers.authorization, `Basic ${btoa(`reflex@example.com:${TOKEN}`)}`);
    if (this.isDown) return [403, {}];
    const [, key] = /^\/rest\/api\/3\/issue\/([^/]+)/.exec(pathname) ?? [];
    const issue = this.issues.find((it) => it.key === key);
    switch (`${request.method} ${pathname.replace("/rest/api/3/", "").replace(key, "{key}")}`) {
      case "GET search/jql":
        return [200, this.#search(searchParams)];
      case "GET issue/{key}":
        if (this.readFails) return [this.readFails, {}];
        return issue ? [200, issue] : [404, {}];
      case "POST issue":
        return this.#create(JSON.parse(bytes).fields);
      case "POST issue/{key}/attachments": {
        assert.equal(request.headers["x-atlassian-token"], "no-check");
        const form = await new Response(bytes, { headers: { "content-type": request.headers["content-type"] } }).formData();
        issue.attachment = Buffer.from(await form.get("file").arrayBuffer());
        return [200, [{ id: "1" }]];
      }
      default:
        assert.fail(`the fake has no ${request.method} ${pathname}`);
    }
  }

  #search(query) {
    const [, label] = /^project = "SHOP" AND (?:statusCategory != Done|labels = "(.+)") ORDER BY created DESC$/.exec(query.get("jql"));
    const matches = ({ fields }) => (label ? fields.labels.includes(label) : fields.status.statusCategory.key !== "done");
    const found = this.issues.slice(0, this.indexed).filter(matches).reverse();
    const start = Number(query.get("nextPageToken"));
    const asked = ({ key, fields }) => ({ key, fields: Object.fromEntries(query.get("fields").split(",").map((name) => [name, fields[name]])) });
    return { issues: found.slice(start, start + PAGE).map(asked), nextPageToken: found[start + PAGE] && `${start + PAGE}` };
  }

  #create(fields) {
    const { mishap } = this;
    this.mishap = undefined;
    if (typeof mishap === "number") return [mishap, { errors: { components: "Components are required." } }];
    assert.deepEqual([fields.project, fields.issuetype], [{ key: "SHOP" }, { name: "Bug" }]);
    assert.match(fields.summary, /^.{1,255}$/);
    assert.ok(fields.labels.every((label) => /^\S+$/.test(label)));
    assert.doesNotMatch(JSON.stringify(fields.description), /"text":""|"content":\[\]/);
    const { key } = this.add(fields);
    return mishap ? [] : [201, { key }];
  }
}
