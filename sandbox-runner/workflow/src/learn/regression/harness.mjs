// Loaded before the test. Exits with the code in argv[1] only if the test's assertion fails.

const failedCode = Number(process.argv.pop());
const exit = process.exit.bind(process);
process.exit = (code) => {
  throw new Error(`The test exited with ${code} before its end`);
};
process.on("uncaughtException", (error) => {
  console.error(error);
  // The project's own `assert` failing is a crash.
  const raiser = error?.stack
    ?.split("\n")
    .find((line) => /^\s+at .*(file:|\/)/.test(line) && !line.includes("node:"));
  exit(error?.code === "ERR_ASSERTION" && (raiser?.includes("[eval") ?? true) ? failedCode : 1);
});
