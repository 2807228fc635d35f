name: Nightjar
description: Give a task to a Nightjar server, wait for it, and pass or fail by its verdict
branding:
  icon: moon
  color: purple

inputs:
  url:
    description: The server's address
    required: true
  token:
    description: A token with the scopes read and tasks, and approvals if on-approval is deny
    required: true
  prompt:
    description: What the agent is to do
  prompt-file:
    description: A UTF-8 file, whose text follows the prompt
  repo:
    description: The id, name or address of a registered repo. The default is this repository
  base-branch:
    description: The default is the branch that the workflow runs on, or else the repo's default branch
  mode:
    description: The permission mode. The default is acceptEdits
  model:
    description: The default is the team's
  max-usd:
    description: The task's limit on spend
  max-steps:
    description: The task's limit on model replies
  wait:
    description: With false, the step ends as soon as the task is submitted
  timeout-minutes:
    description: How long to wait. The default is 55
  on-approval:
    description: When the task needs a person, wait (the default), deny or fail
  if-unfinished:
    description: When the time is up or the job is cancelled, cancel the task (the default) or leave it
  pass:
    description: The verdicts on which the step passes. The default is verified, noNewFailures, noChange
  idempotency-key:
    description: Steps with one key share one task for 24 hours. By default, only the re-runs of a step do

outputs:
  task-id:
    description: The task's id
  task-url:
    description: The task's page
  status:
    description: The task's status when the step ended
  verdict:
    description: verified, noNewFailures, review, failing, unchecked or noChange. Empty until the task has finished
  branch:
    description: Empty if nothing was pushed
  commit:
    description: The commit that was proved and pushed
  pull-request-url:
    description: Empty if there is none
  summary:
    description: The agent's own account. A model wrote it, so pass it through env and never into a script

runs:
  using: node24
  main: apps/ci/src/github.js
  post: apps/ci/src/github.js
