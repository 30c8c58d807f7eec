# shellcheck shell=bash
# Counts what the test runners report. Source this file, and call `report` on exit.

# A line for each step: its tests that passed, those that failed, and its name.
TALLY=$(mktemp)
# Why each step failed. It is repeated at the end, where a long log is read first.
FAILURES=$(mktemp)

# Prints the tests that passed and those that did not, from the summaries of cargo and node:test.
# A skipped test did not pass.
read_summaries() {
  sed 's/\x1b\[[0-9;]*m//g' | awk '
    /^test result: / { passed += $4; failed += $6 + $8 }
    /^ℹ pass [0-9]+$/ { passed += $3 }
    /^ℹ (fail|cancelled|skipped|todo) [0-9]+$/ { failed += $3 }
    /^test result: |^ℹ tests [0-9]+$/ { summaries++ }
    END { print passed + 0, failed + 0, summaries + 0 }'
}

# Prints what cargo or node:test says of its failed tests, or else the end of the log.
read_failures() {
  sed -nE '/✖ failing tests:/,$p; /^---- .* ----$/,/^failures:$/p' "$1" | sed -n 1,80p | grep '' ||
    tail -n 30 "$1"
}

# step NAME COMMAND...: a command that reports no tests, such as a linter, counts as one.
step() {
  local name=$1 log status=0 started=$SECONDS good bad summaries
  shift
  echo "── $name"
  log=$(mktemp)
  "$@" 2>&1 </dev/null | tee "$log" || status=$?
  read -r good bad summaries < <(read_summaries <"$log")
  if ((summaries == 0 && status == 0)); then good=1; fi
  if ((bad == 0 && (status != 0 || good == 0))); then bad=1; fi
  ((bad == 0)) || { echo "── why $name failed" && read_failures "$log"; } >>"$FAILURES"
  rm -f "$log"
  echo "$good $bad $name" >>"$TALLY"
  echo "── $name took $((SECONDS - started)) s"
}

# side_by_side FIRST SECOND: runs two functions at once. The second's output comes last.
side_by_side() {
  # Unlike `&`, a pipeline leaves both within reach of Ctrl-C. `tac` holds any amount of output.
  "$2" 2>&1 | tac | tac | {
    "$1" </dev/null
    cat
  }
}

report() {
  (($? == 0)) || echo "0 1 set-up" >>"$TALLY"
  local passed=0 failed=0 good bad name
  cat "$FAILURES"
  echo
  while read -r good bad name; do
    ((bad == 0)) || echo "Failed: $name"
    passed=$((passed + good)) failed=$((failed + bad))
  done <"$TALLY"
  rm -f "$TALLY" "$FAILURES"
  echo "$passed passed, $failed failed"
  exit $((failed > 0))
}
