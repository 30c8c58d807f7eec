# shellcheck shell=bash
# Counts what the test runners report. Source this file, and call `report` on exit.

passed=0 failed=0 failed_steps=()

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

# step NAME COMMAND...: a command that reports no tests, such as a linter, counts as one.
step() {
  local name=$1 log status=0 started=$SECONDS good bad summaries
  shift
  echo "── $name"
  log=$(mktemp)
  "$@" 2>&1 </dev/null | tee "$log" || status=$?
  read -r good bad summaries < <(read_summaries <"$log")
  rm -f "$log"
  if ((summaries == 0 && status == 0)); then good=1; fi
  if ((bad == 0 && (status != 0 || good == 0))); then bad=1; fi
  if ((bad > 0)); then failed_steps+=("$name"); fi
  passed=$((passed + good)) failed=$((failed + bad))
  echo "── $name took $((SECONDS - started)) s"
}

report() {
  if (($? != 0)); then
    failed_steps+=("set-up")
    failed=$((failed + 1))
  fi
  echo
  if ((failed > 0)); then printf 'Failed: %s\n' "${failed_steps[@]}"; fi
  echo "$passed passed, $failed failed"
  exit $((failed > 0))
}
