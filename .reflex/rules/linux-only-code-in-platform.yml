version: 1
id: linux-only-code-in-platform
statement: Put code that compiles only on Linux in `sandbox-runner/sandbox/src/platform/`.
rationale: Releases are built for macOS too, where no test runs.
level: block
scope:
  exclude:
    - sandbox-runner/sandbox/src/platform/**
checks:
  - kind: forbidden_syntax
    language: rust
    rule:
      kind: identifier
      regex: ^target_os$
examples:
  bad:
    - path: sandbox-runner/sandbox/src/backend/bubblewrap.rs
      code: |
        #[cfg(target_os = "linux")]
        let mut file = File::from(memfd_create("reflex", MemfdFlags::CLOEXEC)?);
  good:
    - path: sandbox-runner/sandbox/src/backend/bubblewrap.rs
      code: |
        let mut file = platform::nameless_file()?;
proof:
  date: "2027-01-02"
  before: 75b1b71ec5e54cdd29f0d8fb15d1d8ab54b77860
  after: c6f8e3a199841be5912285c8bfd0d8bd3f751866
  corrected: 8
  cases: 8
  baseline: Not run. Skipped with --skip-baseline
