version: 1
rule: linux-only-code-in-platform
cases:
  - name: bad example
    expect: violation
    example:
      path: sandbox-runner/sandbox/src/backend/bubblewrap.rs
      code: |
        #[cfg(target_os = "linux")]
        let mut file = File::from(memfd_create("reflex", MemfdFlags::CLOEXEC)?);
  - name: renamed
    expect: violation
    example:
      path: sandbox-runner/sandbox/src/backend/bubblewrap.rs
      code: |
        #[cfg(target_os = "linux")]
        let mut file2 = File::from(memfd_create("reflex", MemfdFlags::CLOEXEC)?);
  - name: reformatted
    expect: violation
    example:
      path: sandbox-runner/sandbox/src/backend/bubblewrap.rs
      code: |
        #[cfg(
                target_os = "linux")]
        let mut file = File::from(
                memfd_create(
                "reflex", MemfdFlags::CLOEXEC)?);
  - name: in a comment
    expect: clean
    example:
      path: sandbox-runner/sandbox/src/backend/bubblewrap.rs
      code: |
        // #[cfg(target_os = "linux")]
        // let mut file = File::from(memfd_create("reflex", MemfdFlags::CLOEXEC)?);
  - name: in a string
    expect: clean
    example:
      path: sandbox-runner/sandbox/src/backend/bubblewrap.rs
      code: |
        const NOTES: &str = "#[cfg(target_os = \"linux\")]\nlet mut file = File::from(memfd_create(\"reflex\", MemfdFlags::CLOEXEC)?);";
  - name: good example
    expect: clean
    example:
      path: sandbox-runner/sandbox/src/backend/bubblewrap.rs
      code: |
        let mut file = platform::nameless_file()?;
  - name: renamed
    expect: clean
    example:
      path: sandbox-runner/sandbox/src/backend/bubblewrap.rs
      code: |
        let mut file2 = platform2::nameless_file()?;
  - name: reformatted
    expect: clean
    example:
      path: sandbox-runner/sandbox/src/backend/bubblewrap.rs
      code: |


        let mut file = platform::nameless_file()?;
