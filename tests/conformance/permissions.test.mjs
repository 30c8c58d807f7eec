// Every operation against every kind of caller.

import assert from "node:assert/strict";
import { before, test } from "node:test";
import { openapi, operations } from "../support/client.mjs";
import { lesson, onEachHost } from "./fixtures.mjs";
import { PERMISSIONS } from "./permissions.mjs";

const ROLES = ["guest", "viewer", "contributor", "maintainer", "admin"];
const reaches = (role, least) => ROLES.indexOf(role) >= ROLES.indexOf(least);
const namesOne = (row) => /":(session|repository)"/.test(JSON.stringify(row));

/** `role` holds everywhere, and `here` in the repository that the requests name. */
const MEMBERS = [
  ...ROLES.map((role) => ({ name: `a ${role}`, role })),
  ...ROLES.slice(1, 4).map((here) => ({ name: `a ${here} by grant`, role: "guest", here })),
  { name: "a maintainer of another repository", role: "guest", elsewhere: "maintainer" },
  { name: "a viewer who maintains another repository", role: "viewer", elsewhere: "maintainer" },
];

function expected(row, { role, here = role, elsewhere = role, scopes, isLimited }) {
  if (row.role === "anyone") return "allowed";
  if (!ROLES.includes(row.role) || (row.unlimited && isLimited)) return "forbidden";
  if (scopes && !scopes.some((scope) => row.scopes.includes(scope))) return "forbidden";
  if (!namesOne(row)) {
    const held = row.role === "admin" ? [role] : [here, elsewhere];
    return held.some((it) => reaches(it, row.role)) ? "allowed" : "forbidden";
  }
  if (reaches(here, row.role)) return "allowed";
  const mayElsewhere = row.role === "viewer" || reaches(elsewhere, row.role);
  return here === "guest" && mayElsewhere ? "hidden" : "forbidden";
}

/** The least value that fits a schema. */
function least(schema) {
  if (schema.$ref) return least(openapi.components.schemas[schema.$ref.split("/").at(-1)]);
  if ("const" in schema || schema.enum) return schema.const ?? schema.enum[0];
  const required = (schema.required ?? []).map((name) => [name, least(schema.properties[name])]);
  const parts = schema.allOf ?? (schema.oneOf ?? schema.anyOf)?.slice(0, 1);
  if (parts && required.length === 0) return least(parts[0]);
  const object = Object.assign(Object.fromEntries(required), ...(parts ?? []).map(least));
  return { string: "", integer: 0, number: 0, boolean: false, array: [] }[schema.type] ?? object;
}

onEachHost("permissions", (world) => {
  const real = {};
  before(async () => {
    real.session = await world.published([lesson("a")]);
    real.repository = "shop";
    await world.addRepository("other");
  });

  async function outcome(api, { method, path, operationId, requestBody }) {
    const row = PERMISSIONS[operationId];
    const fill = (text) => text.replaceAll(/:(session|repository)\b/g, (_, name) => real[name]);
    const address = path.replaceAll(/\{(\w+)\}/g, (_, name) => row.path?.[name] ?? "none");
    const schema = requestBody?.content["application/json"].schema;
    // A public operation gets no body, since a wrong code in one is answered with 401.
    const body = row.role !== "anyone" && schema && (row.body ?? least(schema));
    const sent = body ? fill(JSON.stringify(body)) : undefined;
    const { status, body: answer } = await api.request(method, fill(address), sent);
    assert.notEqual(status, 500, operationId);
    const isAbsent = status === 404 && /no such (session|repository)\./.test(answer.message);
    if (isAbsent && namesOne(row)) return "hidden";
    return { 401: "unauthenticated", 403: "forbidden" }[status] ?? "allowed";
  }

  async function assertTable(api, expect) {
    const wrong = [];
    for (const operation of operations) {
      const { operationId } = operation;
      const [is, should] = [await outcome(api, operation), expect(PERMISSIONS[operationId])];
      if (is !== should) wrong.push(`${operationId} is ${is}, and should be ${should}`);
    }
    assert.deepEqual(wrong, []);
  }

  test("the table and the OpenAPI document agree", () => {
    const marks = ({ summary, security }) =>
      security?.length === 0 ? "anyone" : /\((admin|runner|visitor)\)$/.exec(summary)?.[1];
    const marked = (row) => (ROLES.slice(0, -1).includes(row.role) ? undefined : row.role);
    assert.deepEqual(
      Object.fromEntries(Object.entries(PERMISSIONS).map(([id, row]) => [id, marked(row)])),
      Object.fromEntries(operations.map((it) => [it.operationId, marks(it)])),
      "add a row to permissions.mjs for each new operation",
    );
  });

  test("nobody, and a mistyped token", async () => {
    const expect = (row) => (row.role === "anyone" ? "allowed" : "unauthenticated");
    await assertTable(world.client(), expect);
    await assertTable(world.client("reflex_mistyped"), expect);
  });

  test("a runner", () =>
    assertTable(world.runner, ({ role }) =>
      ["anyone", "runner"].includes(role) ? "allowed" : "forbidden",
    ));

  for (const member of MEMBERS) {
    test(member.name, async () => {
      const grants = { shop: member.here, other: member.elsewhere };
      const api = await world.addMember(member.name, member.role, grants);
      await assertTable(api, (row) => expected(row, member));
    });
  }

  async function assertToken(owner, limits, access) {
    const { secret } = await owner.post("tokens", { name: "Limited", ...limits });
    const caller = { ...access, scopes: limits.scopes, isLimited: true };
    await assertTable(world.client(secret), (row) => expected(row, caller));
  }

  for (const scope of ["read", "report", "work", "approve", "admin", "monitor"]) {
    test(`an admin's token with the scope ${scope}`, () =>
      assertToken(world.admin, { scopes: [scope] }, { role: "admin" }));
  }

  test("an admin's token for this repository, and one for another", async () => {
    await assertToken(world.admin, { repositories: ["shop"] }, { role: "guest", here: "admin" });
    const elsewhere = { role: "guest", elsewhere: "admin" };
    await assertToken(world.admin, { repositories: ["other"] }, elsewhere);
  });

  test("a viewer's token with every scope", async () => {
    const scopes = ["read", "report", "work", "approve", "admin"];
    await assertToken(await world.addMember(undefined, "viewer"), { scopes }, { role: "viewer" });
  });
});
