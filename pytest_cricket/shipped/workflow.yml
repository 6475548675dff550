# Gates pull requests with pytest-cricket. A run on main asks each question 5 times and leaves a baseline. A pull
# request asks each once, and fails if it breaks one. `repeats` and `max-broken` in [tool.cricket] change that.
name: Cricket

on:
  pull_request:
  merge_group:
  push:
    branches: [main] # Every branch that pull requests are merged into.
  workflow_dispatch:
  workflow_call: # From cricket-renew.yml.

permissions: {}

# One run at a time for each pull request, so that an older result never overwrites the comment.
concurrency:
  group: cricket-${{ github.event.pull_request.number || github.run_id }}
  cancel-in-progress: true

jobs:
  gate:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    permissions:
      contents: read # The code.
      actions: read # The baseline.
      pull-requests: write # The comment.
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false

      - uses: actions/setup-python@v7
        with:
          python-version: "3.12"

      # EDIT THIS STEP to install your project as you usually do. pytest-cricket is not on PyPI, so list it among your
      # dependencies by the git URL or the path that you installed it from. The judge "local" needs its [local] extra.
      - name: Install the project and pytest-cricket
        run: |
          if [ -f requirements.txt ]; then
            python -m pip install -r requirements.txt
          else
            python -m pip install .
          fi
          if ! python -c "import pytest_cricket"; then
            echo "::error::Add pytest-cricket to your dependencies, or edit the install step of this workflow."
            exit 1
          fi

      # Gates and models are set in [tool.cricket]. For other pytest options, add --args='...'.
      - name: Run the gate
        id: gate
        env:
          CRICKET_GITHUB_TOKEN: ${{ github.token }}
          # Keep the keys that your models and judge use. Recorded calls need none, and forks get none.
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
        run: python -m pytest_cricket.github

      - name: Upload the reports
        if: ${{ !cancelled() && steps.gate.outputs.reports }}
        uses: actions/upload-artifact@v7
        with:
          name: cricket-reports
          path: ${{ steps.gate.outputs.reports }}
          if-no-files-found: ignore
          overwrite: true

      - name: Keep the report as this branch's baseline
        if: ${{ !cancelled() && steps.gate.outputs.baseline }}
        uses: actions/upload-artifact@v7
        with:
          name: cricket-baseline # The gate looks for this name.
          path: ${{ steps.gate.outputs.baseline }}
          if-no-files-found: error
          overwrite: true
