# For pre-commit.com. Both hooks use the `reflex` on PATH.
- id: reflex
  name: Reflex rules
  description: Stop a commit that adds a violation of the repository's rules
  entry: reflex check --staged
  language: system
  pass_filenames: false
  always_run: true
  stages: [pre-commit]
  minimum_pre_commit_version: 3.2.0

- id: reflex-commit-message
  name: Reflex rules for commit messages
  description: Stop a commit whose message breaks one of the repository's rules
  entry: reflex check --staged --only-messages --commit-message
  language: system
  always_run: true
  stages: [commit-msg]
  minimum_pre_commit_version: 3.2.0
