# Gates examples/retrieval_app as a user would gate their own app. It replays cassettes and needs no secret.
name: Example

on:
  pull_request:
  merge_group:
  push:
    branches: [main]
  workflow_dispatch:
  workflow_call: # From example-renew.yml.

permissions: {}

concurrency:
  group: example-${{ github.event.pull_request.number || github.run_id }}
  cancel-in-progress: true

jobs:
  gate:
    runs-on: ubuntu-latest
    timeout-minutes: 10
    permissions:
      contents: read
      actions: read
      pull-requests: write
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-python@v7
        with:
          python-version: "3.12"
      - run: python -m pip install .
      - uses: ./.github/actions/gate
        with:
          name: retrieval-app
          working-directory: examples/retrieval_app
          args: --cricket-record=none --cricket-repeats=1 # One trial is recorded, at temperature 0.
