- id: agentguard-test
  name: agentguard test
  description: Check the policy, and each rule against its examples.
  entry: agentguard test
  language: python
  files: (^|/)\.claude/agentguard\.toml$
  pass_filenames: false
