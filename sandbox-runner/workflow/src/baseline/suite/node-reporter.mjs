// A node:test reporter that writes a line of JSON for each result. Node's own JUnit reporter
// names no files before version 22, and writes nothing if the run is cut short.
export default async function* report(events) {
  const titles = new Map();
  for await (const { type, data } of events) {
    const enclosing = titles.get(data?.file)?.slice(0, data.nesting) ?? [];
    if (type === "test:start") titles.set(data.file, [...enclosing, data.name]);
    if (type === "test:stderr") yield `${JSON.stringify({ stderr: data.message, file: data.file })}\n`;
    if (type !== "test:pass" && type !== "test:fail") continue;

    const { error, type: kind } = data.details;
    const isSuite = kind === "suite";
    if (isSuite && (!error || error.failureType === "subtestsFailed")) continue;
    const cause = error?.cause ?? error;
    yield `${JSON.stringify({
      file: data.file ?? data.name,
      titles: [...enclosing, data.name],
      isSuite,
      skipped: Boolean(data.skip || data.todo),
      error: error && String(cause.stack ?? cause.message ?? cause),
    })}\n`;
  }
}
