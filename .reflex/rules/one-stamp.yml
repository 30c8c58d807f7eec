version: 1
id: one-stamp
statement: Tell whether a file changed with `reflex_git::Stamp`, not by reading its change time.
rationale: Coarse clocks make that subtle, and three copies of it had drifted apart.
level: block
scope:
  exclude:
    - git/src/stamp.rs
checks:
  - kind: forbidden_syntax
    language: rust
    rule:
      kind: field_identifier
      regex: ^(st_)?ctime(_nsec)?$
examples:
  bad:
    - path: rules/src/scan/listing.rs
      code: |
        let before = folder.metadata()?.ctime();
  good:
    - path: rules/src/scan/listing.rs
      code: |
        let before = Stamp::of(folder)?;
proof:
  date: "2027-01-02"
  before: 75b1b71ec5e54cdd29f0d8fb15d1d8ab54b77860
  after: c6f8e3a199841be5912285c8bfd0d8bd3f751866
  corrected: 8
  cases: 8
  baseline: Not run. Skipped with --skip-baseline
