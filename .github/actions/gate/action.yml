name: pytest-cricket gate
description: >-
  Runs `pytest --cricket` against the base branch's report, writes the job summary, keeps one comment and uploads the
  reports. Install the project and pytest-cricket first.

inputs:
  name:
    description: Names the artifacts and the comment. Each gate in a repository needs its own.
    default: cricket
  args:
    description: More arguments for pytest. Quotes group words; nothing is expanded.
    default: ""
  baseline-args:
    description: Arguments that are given only when there is a baseline, such as --cricket-max-drop=3%.
    default: ""
  missing-baseline:
    description: What the change that adds the gate gets for having no baseline, warn or fail. Any other fails.
    default: warn
  comment:
    description: Whether to keep a comment on the pull request, true or false.
    default: "true"
  working-directory:
    description: The folder in which pytest runs.
    default: .

outputs:
  reports:
    description: The folder that holds run.json, report.html, summary.md and junit.xml.
    value: ${{ steps.gate.outputs.reports }}

runs:
  using: composite
  steps:
    - name: Run the gate
      id: gate
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        CRICKET_GITHUB_TOKEN: ${{ github.token }}
        GATE_NAME: ${{ inputs.name }}
        GATE_ARGS: ${{ inputs.args }}
        GATE_BASELINE_ARGS: ${{ inputs.baseline-args }}
        GATE_MISSING_BASELINE: ${{ inputs.missing-baseline }}
        GATE_COMMENT: ${{ inputs.comment }}
      run: >-
        python -m pytest_cricket.github --name="$GATE_NAME" --args="$GATE_ARGS" --baseline-args="$GATE_BASELINE_ARGS"
        --missing-baseline="$GATE_MISSING_BASELINE" --comment="$GATE_COMMENT"

    - name: Upload the reports
      if: ${{ !cancelled() && steps.gate.outputs.reports }}
      uses: actions/upload-artifact@v7
      with:
        name: ${{ inputs.name }}-reports
        path: ${{ steps.gate.outputs.reports }}
        if-no-files-found: ignore
        overwrite: true

    - name: Keep the report as this branch's baseline
      if: ${{ !cancelled() && steps.gate.outputs.baseline }}
      uses: actions/upload-artifact@v7
      with:
        name: ${{ inputs.name }}-baseline
        path: ${{ steps.gate.outputs.baseline }}
        if-no-files-found: error
        overwrite: true
