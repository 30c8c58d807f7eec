// Turns the types in Slack's own SDKs into JSON Schemas. It runs after `npm ci`.

import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { createGenerator } from "ts-json-schema-generator";

const METHODS = [
  "AuthTest",
  "ChatPostEphemeral",
  "ChatPostMessage",
  "ChatUpdate",
  "ConversationsHistory",
  "ConversationsInfo",
  "ConversationsReplies",
  "UsersConversations",
  "UsersInfo",
];
const SOURCES = {
  "types/dist/index.d.ts": ["KnownBlock", "AppMentionEvent", "GenericMessageEvent"],
  "bolt/dist/types/index.d.ts": ["SlashCommand", "BlockButtonAction"],
  "web-api/dist/types/request/index.d.ts": [...METHODS, "AppsManifestCreate"].map((it) => `${it}Arguments`),
  "web-api/dist/types/response/index.d.ts": METHODS.map((it) => `${it}Response`),
};

const modules = join(import.meta.dirname, "../node_modules");
const schemas = {};
for (const [file, types] of Object.entries(SOURCES)) {
  const path = join(modules, "@slack", file);
  const generator = createGenerator({ path, skipTypeCheck: true, jsDoc: "none", functions: "hide" });
  for (const type of types) schemas[type] = generator.createSchema(type);
}
writeFileSync(join(modules, ".slack-schemas.json"), JSON.stringify(schemas));
