# Every Monday: ask each model whose key is set, commit the results, and publish the leaderboard.
# Set-up is in docs/reports.md. Without any key, the first job says so and the others are skipped.
name: weekly

on:
  schedule:
    - cron: "17 6 * * 1"
  workflow_dispatch:

permissions: {}

concurrency: weekly

jobs:
  # The only job that holds the keys or runs the project's code. It cannot write to the repository.
  ask:
    runs-on: ubuntu-latest
    timeout-minutes: 200
    permissions:
      contents: read
    outputs:
      ran: ${{ steps.ask.outputs.ran }}
      failed: ${{ steps.ask.outputs.failed }}
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-python@v7
        with:
          python-version: "3.13"
      - run: python -m pip install .
      - id: ask
        name: Ask each model and build the leaderboard
        env:
          MODELS: >-
            claude-sonnet-5=ANTHROPIC_API_KEY
            gpt-6.2-sol=OPENAI_API_KEY
            gemini-3.1-flash-lite=GEMINI_API_KEY
            sonar-pro=PERPLEXITY_API_KEY
          BANK: ipl-hard
          SAMPLE: 250
          # In US dollars, for each model, with its judging.
          BUDGET: 20
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
          GEMINI_API_KEY: ${{ secrets.GEMINI_API_KEY }}
          PERPLEXITY_API_KEY: ${{ secrets.PERPLEXITY_API_KEY }}
        run: >-
          python .github/scripts/weekly.py
          --cricket-bank="$BANK" --cricket-sample="$SAMPLE" --cricket-rotation=week
          --cricket-context=raw --cricket-context=bank --cricket-record=off --cricket-budget="$BUDGET"
      - name: Keep the full reports, even if they could not be added
        if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v7
        with:
          name: runs
          path: out/weekly/runs
          if-no-files-found: ignore
          overwrite: true
      - if: steps.ask.outputs.ran
        uses: actions/upload-artifact@v7
        with:
          name: history
          path: leaderboard/history.jsonl
          overwrite: true
      - if: steps.ask.outputs.ran
        uses: actions/upload-pages-artifact@v5
        with:
          path: out/weekly/site

  commit:
    needs: ask
    if: needs.ask.outputs.ran
    runs-on: ubuntu-latest
    timeout-minutes: 10
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v7
      - uses: actions/download-artifact@v8
        with:
          name: history
          path: leaderboard
      - id: commit
        name: Commit the history
        run: |
          git config user.name "github-actions[bot]"
          git config user.email "41898282+github-actions[bot]@users.noreply.github.com"
          git add leaderboard/history.jsonl
          git diff --cached --quiet || git commit --message "Add the week's results to the leaderboard"
          git pull --rebase
          git push

  publish:
    needs: commit
    runs-on: ubuntu-latest
    timeout-minutes: 15
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deploy.outputs.page_url }}
    steps:
      - id: deploy
        uses: actions/deploy-pages@v5

  # The others' results are published all the same, but a week with a failure must not look green.
  failures:
    needs: ask
    if: needs.ask.outputs.failed
    runs-on: ubuntu-latest
    timeout-minutes: 5
    steps:
      - env:
          FAILED: ${{ needs.ask.outputs.failed }}
        run: |
          echo "::error::These runs had errors or were cut short: $FAILED. See the log of the ask job."
          exit 1
