version: 1
rule: cut-fetched-text-between-words
cases:
  - name: bad example
    expect: violation
    example:
      path: sandbox-runner/workflow/src/context/sources/folder.rs
      code: |
        let lines: Vec<_> = lines.map(|line| &line[..line.floor_char_boundary(400)]).collect();
  - name: renamed
    expect: violation
    example:
      path: sandbox-runner/workflow/src/context/sources/folder.rs
      code: |
        let lines2: Vec<_> = lines2.map(|line2| &line2[..line2.floor_char_boundary(400)]).collect();
  - name: reformatted
    expect: violation
    example:
      path: sandbox-runner/workflow/src/context/sources/folder.rs
      code: |


        let lines: Vec<_> = lines.map(
                |line| &line[..line.floor_char_boundary(
                400)]).collect();
  - name: in a comment
    expect: clean
    example:
      path: sandbox-runner/workflow/src/context/sources/folder.rs
      code: |
        // let lines: Vec<_> = lines.map(|line| &line[..line.floor_char_boundary(400)]).collect();
  - name: in a string
    expect: clean
    example:
      path: sandbox-runner/workflow/src/context/sources/folder.rs
      code: |
        const NOTES: &str = "let lines: Vec<_> = lines.map(|line| &line[..line.floor_char_boundary(400)]).collect();";
  - name: good example
    expect: clean
    example:
      path: sandbox-runner/workflow/src/context/sources/folder.rs
      code: |
        let lines: Vec<_> = lines.map(|line| start_of(line, 400)).collect();
  - name: renamed
    expect: clean
    example:
      path: sandbox-runner/workflow/src/context/sources/folder.rs
      code: |
        let lines2: Vec<_> = lines2.map(|line2| start_of(line2, 400)).collect();
  - name: reformatted
    expect: clean
    example:
      path: sandbox-runner/workflow/src/context/sources/folder.rs
      code: |


        let lines: Vec<_> = lines.map(
                |line| start_of(
                line, 400)).collect();
