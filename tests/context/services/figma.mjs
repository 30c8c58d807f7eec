// Figma. Requests and answers are held to its OpenAPI document.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import Ajv from "ajv/dist/2020.js";
import { parse } from "yaml";

export const PICTURE = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";
export const variables = { FIGMA_TOKEN: "figd_0123456789abcdef" };
export const admits = (headers) => headers["x-figma-token"] === variables.FIGMA_TOKEN;

let spec, ajv;

function held(path, query, answer) {
  spec ??= parse(readFileSync(new URL("../node_modules/@figma/rest-api-spec/openapi/openapi.yaml", import.meta.url), "utf8"));
  ajv ??= new Ajv({ strict: false, validateFormats: false, inlineRefs: false }).addSchema(spec, "figma");
  const { parameters = [], responses } = spec.paths[path].get;
  for (const name of Object.keys(query)) assert.ok(parameters.some((it) => it.name === name), `${path} takes no ${name}`);
  const validate = ajv.getSchema(`figma${responses[200].$ref}/content/application~1json/schema`);
  assert.ok(validate(answer), `${path}: ${ajv.errorsText(validate.errors?.slice(0, 5))}`);
  return answer;
}

const box = { x: 0, y: 0, width: 320, height: 6400 };
const layer = (id, type, name, more) => ({
  ...{ id, type, name, scrollBehavior: "SCROLLS", blendMode: "PASS_THROUGH", effects: [], fills: [] },
  ...{ absoluteBoundingBox: box, absoluteRenderBounds: box, ...more },
});
const label = (id, characters, more) =>
  layer(id, "TEXT", "Label", {
    ...{ characters, style: { fontFamily: "Inter", fontSize: 14 }, characterStyleOverrides: [] },
    ...{ styleOverrideTable: {}, lineTypes: ["NONE"], lineIndentations: [0], ...more },
  });
const FRAME = layer("1:2", "FRAME", "Refund button", {
  clipsContent: true,
  fills: [{ type: "SOLID", blendMode: "NORMAL", color: { r: 1, g: 0.5, b: 0, a: 1 } }],
  children: [label("1:3", "Refund in full"), label("1:4", "An abandoned draft", { visible: false })],
});
const FILE = { name: "Checkout", role: "viewer", lastModified: "2026-03-01T14:00:00Z", editorType: "figma", version: "1", thumbnailUrl: "" };
const LIBRARIES = { components: {}, componentSets: {}, styles: {}, schemaVersion: 0 };

export const routes = [
  [/^GET \/v1\/me$/, ({ query }) => held("/v1/me", query, { id: "1", handle: "Reflex", img_url: "", email: "" })],
  [
    /^GET \/v1\/files\/abc\/nodes$/,
    ({ query }) => {
      // Figma gives null for a node that is not there, which its document leaves out.
      if (query.ids !== FRAME.id) return { ...FILE, nodes: { [query.ids]: null } };
      return held("/v1/files/{file_key}/nodes", query, { ...FILE, nodes: { [FRAME.id]: { document: FRAME, ...LIBRARIES } } });
    },
  ],
  [
    /^GET \/v1\/files\/abc$/,
    ({ query }) => {
      const canvas = {
        ...{ id: "0:1", type: "CANVAS", name: "Page 1", scrollBehavior: "SCROLLS", children: [{ ...FRAME, children: [] }] },
        ...{ backgroundColor: { r: 1, g: 1, b: 1, a: 1 }, prototypeStartNodeID: null, flowStartingPoints: [] },
        prototypeDevice: { type: "NONE", rotation: "NONE" },
      };
      const document = { id: "0:0", type: "DOCUMENT", name: "Document", scrollBehavior: "SCROLLS", children: [canvas] };
      return held("/v1/files/{file_key}", query, { ...FILE, ...LIBRARIES, document });
    },
  ],
  [
    /^GET \/v1\/images\/abc$/,
    ({ query, origin }) => {
      const images = { [query.ids]: query.ids === FRAME.id ? `${origin}/renders/frame.png` : null };
      return held("/v1/images/{file_key}", query, { err: null, images });
    },
  ],
];
