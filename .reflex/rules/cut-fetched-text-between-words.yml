version: 1
id: cut-fetched-text-between-words
statement: Cut what a context source returns with `start_of(text, bytes)`, not at a byte.
rationale: Half a secret is not masked.
level: block
scope:
  include:
    - sandbox-runner/workflow/src/context/sources/**
checks:
  - kind: forbidden_syntax
    language: rust
    rule:
      any:
        - pattern: "&$P[..$P.floor_char_boundary($Q)]"
        - pattern: "&$A[..$A.floor_char_boundary($$$B)]"
    fix: start_of($P, $Q)
    fix_needs:
      - name: start_of
        import: use crate::context::source::start_of;
examples:
  bad:
    - path: sandbox-runner/workflow/src/context/sources/folder.rs
      code: |
        let lines: Vec<_> = lines.map(|line| &line[..line.floor_char_boundary(400)]).collect();
  good:
    - path: sandbox-runner/workflow/src/context/sources/folder.rs
      code: |
        let lines: Vec<_> = lines.map(|line| start_of(line, 400)).collect();
proof:
  date: "2027-01-02"
  before: 79e54046d9ba9d3e13cc85735afed1f9387befdf
  after: 10344450cc9dedaca0daec4348e77d4ce85abeb7
  corrected: 1
  cases: 8
  baseline: Not run. Skipped with --skip-baseline
