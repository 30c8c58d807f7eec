"""Runs the test in argv[2]. Exits with the code in argv[1] only if the test's assertion fails."""

import os
import sys
import traceback

failed_code, source = int(sys.argv[1]), sys.argv[2]
root = os.getcwd()
sys.argv = ["test"]
sys.path.append(os.path.join(root, "src"))
try:
    exec(compile(source, "<test>", "exec", optimize=0), {"__name__": "__main__"})  # noqa: S102
except AssertionError as error:
    traceback.print_exc()
    # The project's own `assert` failing is a crash. A library's helper asserts for the test.
    raiser = traceback.extract_tb(error.__traceback__)[-1].filename
    in_project = raiser.startswith(root + os.sep) and "site-packages" not in raiser
    sys.exit(1 if in_project else failed_code)
except SystemExit as error:
    sys.exit(f"The test exited with {error.code!r} before its end")
