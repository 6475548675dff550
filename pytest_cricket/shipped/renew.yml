# Artifacts expire, so this renews the baseline in a quiet month. It is a file of its own because GitHub turns off the
# whole of a workflow that has a schedule when a public repository has been idle for 60 days.
name: Renew Cricket's baseline

on:
  schedule:
    - cron: "17 5 1 * *"

permissions: {}

jobs:
  renew:
    uses: ./.github/workflows/cricket.yml
    secrets: inherit
    permissions: # A called workflow may ask for no more than its caller has.
      contents: read
      actions: read
      pull-requests: write
