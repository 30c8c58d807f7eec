// Turns the types in the makers' own SDKs into JSON Schemas. It runs after `npm ci`.

import { mkdirSync, writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { createGenerator } from "ts-json-schema-generator";

const SOURCES = {
  responses: [
    "openai/resources/responses/responses.d.ts",
    { request: "ResponseCreateParamsStreaming", event: "ResponseStreamEvent" },
  ],
  messages: [
    "@anthropic-ai/sdk/resources/messages/messages.d.ts",
    { request: "MessageCreateParamsStreaming", event: "RawMessageStreamEvent" },
  ],
  chat: [
    "openai/resources/chat/completions/completions.d.ts",
    { request: "ChatCompletionCreateParamsStreaming", event: "ChatCompletionChunk" },
  ],
};

const modules = new URL("node_modules/", import.meta.url);
const folder = new URL(".schemas/", modules);
mkdirSync(folder, { recursive: true });
for (const [protocol, [file, types]] of Object.entries(SOURCES)) {
  const path = fileURLToPath(new URL(file, modules));
  const generator = createGenerator({ path, skipTypeCheck: true, jsDoc: "none", expose: "all" });
  for (const [role, type] of Object.entries(types)) {
    const schema = JSON.stringify(generator.createSchema(type));
    writeFileSync(new URL(`${protocol}-${role}.json`, folder), schema);
  }
}
