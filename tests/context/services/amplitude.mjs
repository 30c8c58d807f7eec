// Amplitude's Dashboard REST API, as it is documented. No package holds its schema.

import assert from "node:assert/strict";

export const variables = { AMPLITUDE_API_KEY: "amplitude-0123456789", AMPLITUDE_SECRET_KEY: "secret-0123456789" };
export const admits = ({ authorization }) => authorization === `Basic ${btoa(Object.values(variables).join(":"))}`;

const USERS = [
  { user_id: "47110", amplitude_id: 9002 },
  { user_id: "4711", amplitude_id: 9001 },
];
const EVENTS = Array.from({ length: 60 }, (_, n) => ({
  event_time: "2026-03-01 14:00:00.000000",
  event_type: "Refund requested",
  event_properties: { order: n },
  ip_address: "203.0.113.7",
}));

export const routes = [
  [/^GET \/api\/2\/events\/list$/, () => ({ data: [{ value: "Refund requested" }] })],
  [/^GET \/api\/2\/usersearch$/, ({ query }) => ({ matches: USERS.filter((it) => it.user_id.startsWith(query.user)) })],
  [
    /^GET \/api\/2\/useractivity$/,
    ({ query }) => {
      assert.equal(query.user, "9001", "activity is read by the Amplitude id");
      return { userData: {}, events: EVENTS.slice(+query.offset, +query.offset + +query.limit) };
    },
  ],
  [
    /^GET \/api\/2\/events\/segmentation$/,
    ({ query }) => {
      assert.match(`${query.start} ${query.end}`, /^\d{8} \d{8}$/);
      const isKnown = JSON.parse(query.e).event_type === "Refund requested";
      return { data: { series: isKnown ? [[3, 48]] : [], xValues: ["2026-02-28", "2026-03-01"] } };
    },
  ],
];
