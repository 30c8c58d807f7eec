version: 1
rule: one-stamp
cases:
  - name: bad example
    expect: violation
    example:
      path: rules/src/scan/listing.rs
      code: |
        let before = folder.metadata()?.ctime();
  - name: renamed
    expect: violation
    example:
      path: rules/src/scan/listing.rs
      code: |
        let before2 = folder2.metadata()?.ctime();
  - name: reformatted
    expect: violation
    example:
      path: rules/src/scan/listing.rs
      code: |


        let before = folder.metadata()?.ctime();
  - name: in a comment
    expect: clean
    example:
      path: rules/src/scan/listing.rs
      code: |
        // let before = folder.metadata()?.ctime();
  - name: in a string
    expect: clean
    example:
      path: rules/src/scan/listing.rs
      code: |
        const NOTES: &str = "let before = folder.metadata()?.ctime();";
  - name: good example
    expect: clean
    example:
      path: rules/src/scan/listing.rs
      code: |
        let before = Stamp::of(folder)?;
  - name: renamed
    expect: clean
    example:
      path: rules/src/scan/listing.rs
      code: |
        let before2 = Stamp::of(folder2)?;
  - name: reformatted
    expect: clean
    example:
      path: rules/src/scan/listing.rs
      code: |


        let before = Stamp::of(
                folder)?;
