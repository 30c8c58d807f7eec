// Turns answers.ts into a JSON Schema. It runs after `npm ci`.

import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { createGenerator } from "ts-json-schema-generator";

const path = join(import.meta.dirname, "answers.ts");
const schema = createGenerator({ path, skipTypeCheck: true, jsDoc: "none" }).createSchema("Answers");
writeFileSync(join(import.meta.dirname, "node_modules/.schemas.json"), JSON.stringify({ Answers: schema }));
