// Datadog, with a million logs. Requests and answers are held to the models of its own client.

import assert from "node:assert/strict";
import { createRequire } from "node:module";

export const LOGS = 1_000_000;
export const variables = { DD_API_KEY: "datadog-api-0123456789", DD_APP_KEY: "datadog-app-0123456789" };
export const admits = (headers) =>
  headers["dd-api-key"] === variables.DD_API_KEY && headers["dd-application-key"] === variables.DD_APP_KEY;

const require = createRequire(import.meta.url);

/** The client keeps what it does not know, and marks it. */
function held(value, type, version = "v2") {
  const models = `@datadog/datadog-api-client/dist/packages/datadog-api-client-${version}/models`;
  const check = (part) => {
    if (!part || typeof part !== "object") return;
    assert.ok(!part._unparsed && !part.additionalProperties, `this is no ${type}: ${JSON.stringify(part)}`);
    Object.values(part).forEach(check);
  };
  check(require(`${models}/ObjectSerializer`).ObjectSerializer.deserialize(value, type));
  return value;
}

function listing({ filter, page }, all, event) {
  const start = Number(page.cursor?.replace("after:", "") ?? 0);
  const end = filter?.query === "nothing" ? 0 : Math.min(all, start + page.limit);
  const data = Array.from({ length: end - start }, (_, n) => event(start + n));
  return { data, meta: { status: "done", ...(end > 0 && end < all && { page: { after: `after:${end}` } }) } };
}

const log = (n) => ({
  id: `log-${n}`,
  type: "log",
  attributes: {
    timestamp: "2026-03-01T14:00:00Z",
    status: "error",
    service: "shop",
    message: `RefundMismatch: order ${n} paid 1000 and got 999`,
    attributes: { trace_id: "77" },
    tags: ["env:prod"],
  },
});

const span = (n) => ({
  id: `span-${n}`,
  type: "spans",
  attributes: { trace_id: "77", span_id: `${n}`, service: "shop", resource_name: `POST /refunds/${n}` },
});

export const routes = [
  [
    /^POST \/api\/v2\/logs\/events\/search$/,
    ({ body }) => held(listing(held(body, "LogsListRequest"), LOGS, log), "LogsListResponse"),
  ],
  [
    /^POST \/api\/v2\/spans\/events\/search$/,
    ({ body }) => held(listing(held(body, "SpansListRequest").data.attributes, 30, span), "SpansListResponse"),
  ],
  [
    /^POST \/api\/v2\/logs\/analytics\/aggregate$/,
    ({ body }) => {
      const [{ facet }] = held(body, "LogsAggregateRequest").group_by;
      const buckets = [{ by: { [facet]: "2.4.0" }, computes: { c0: LOGS } }];
      return held({ data: { buckets }, meta: { status: "done" } }, "LogsAggregateResponse");
    },
  ],
  [
    /^GET \/api\/v1\/query$/,
    ({ query }) => {
      assert.match(`${query.from} ${query.to}`, /^\d{10} \d{10}$/, "times are in seconds");
      const pointlist = Array.from({ length: 300 }, (_, n) => [(+query.from + n * 60) * 1000, n === 150 ? 950 : 2]);
      const series = query.query === "nothing" ? [] : [{ metric: "shop.errors", expression: query.query, pointlist }];
      return held({ status: "ok", series }, "MetricsQueryResponse", "v1");
    },
  ],
];
