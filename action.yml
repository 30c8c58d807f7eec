name: Reflex
description: Fail a change that adds a violation of the repository's Reflex rules
branding:
  icon: check-circle
  color: green

inputs:
  since:
    description: >-
      The revision to compare with. The default is the base of the pull request or merge group,
      the commit before a push, or else the default branch.
    default: ""
  all:
    description: Set to true to report existing violations too.
    default: "false"
  working-directory:
    description: The checkout to check.
    default: "."
  binary:
    description: A reflex binary to use. The default is to build this action's own version, once.
    default: ""

outputs:
  sarif:
    description: The path of the report in SARIF, for github/codeql-action/upload-sarif.
    value: ${{ steps.check.outputs.sarif }}

runs:
  using: composite
  steps:
    - id: source
      if: inputs.binary == ''
      shell: bash
      run: '"$GITHUB_ACTION_PATH/scripts/action/install" name'

    - id: cache
      if: inputs.binary == ''
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/reflex/bin
        key: ${{ steps.source.outputs.key }}

    - id: build
      if: inputs.binary == '' && steps.cache.outputs.cache-hit != 'true'
      shell: bash
      run: '"$GITHUB_ACTION_PATH/scripts/action/install" build'

    # Saved before the check, which may fail the job.
    - if: steps.build.outcome == 'success'
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/reflex/bin
        key: ${{ steps.source.outputs.key }}

    - id: check
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      # Inputs travel in the environment, so that no text of theirs becomes part of a script.
      env:
        INPUT_SINCE: ${{ inputs.since }}
        INPUT_ALL: ${{ inputs.all }}
        INPUT_BINARY: ${{ inputs.binary }}
      run: '"$GITHUB_ACTION_PATH/scripts/action/check"'
