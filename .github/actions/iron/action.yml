name: iron
description: Compares the benchmarks of a pull request with its base, in one comment and the job summary

inputs:
  strict:
    description: With true, a regression or an error fails the job. With false, nothing does.
    default: "false"
  budget:
    description: How long to measure, such as 5m. The default is iron.toml's, or 10m of live pairs.
  args:
    description: More arguments for `iron bench`. Quotes group words, and nothing is expanded.
  working-directory:
    description: The folder of iron.toml.
    default: .
  base:
    description: The branch to compare with. The default is the pull request's, or the default branch.
  shard:
    description: Measure this part of the suite, such as 2/4, and leave the comment to a job with `merge`.
  merge:
    description: With true, measure nothing, and report on the shards that earlier jobs measured.
    default: "false"
  comment:
    description: With false, only the job summary is written.
    default: "true"
  comment-key:
    description: Jobs with different keys keep separate comments and separate shards.
    default: benchmarks
  source:
    description: The git URL to install iron from, where there is none on the PATH.
  source-ref:
    description: The branch, tag or full commit of `source`. The default is its default branch.
  token:
    description: Fetches the base and writes the comment. Builds and benchmarks do not get it.
    default: ${{ github.token }}

outputs:
  exit-code:
    description: 0 for a pass or an undecided gate, 1 for a failure and 2 for an error, strict or not.
    value: ${{ steps.publish.outputs.exit-code }}
  report:
    description: The path of the JSON report, if there is one.
    value: ${{ steps.publish.outputs.report }}

# Values reach the script only as variables, so none is ever read as code. Every step but the last
# continues on an error, which the last one reports.
runs:
  using: composite
  steps:
    - name: Find iron
      id: prepare
      continue-on-error: true
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/action.sh" prepare
      env:
        INPUT_STRICT: ${{ inputs.strict }}
        INPUT_MERGE: ${{ inputs.merge }}
        INPUT_SHARD: ${{ inputs.shard }}
        INPUT_COMMENT: ${{ inputs.comment }}
        INPUT_COMMENT_KEY: ${{ inputs.comment-key }}
        INPUT_SOURCE: ${{ inputs.source }}
        INPUT_SOURCE_REF: ${{ inputs.source-ref }}

    - name: Fetch the merge-base
      if: inputs.merge != 'true'
      continue-on-error: true
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/action.sh" fetch
      env:
        ACTION_WORK: ${{ steps.prepare.outputs.work }}
        INPUT_WORKING_DIRECTORY: ${{ inputs.working-directory }}
        INPUT_BASE: ${{ inputs.base || github.base_ref || github.event.merge_group.base_ref || github.event.repository.default_branch }}
        INPUT_TOKEN: ${{ inputs.token }}

    - name: Restore iron
      if: steps.prepare.outputs.cache-key != ''
      continue-on-error: true
      uses: actions/cache/restore@v5
      with:
        key: ${{ steps.prepare.outputs.cache-key }}
        path: ${{ steps.prepare.outputs.iron }}

    - name: Install iron
      id: install
      if: steps.prepare.outputs.cache-key != ''
      continue-on-error: true
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/action.sh" install
      env:
        ACTION_WORK: ${{ steps.prepare.outputs.work }}
        ACTION_IRON: ${{ steps.prepare.outputs.iron }}
        ACTION_COMMIT: ${{ steps.prepare.outputs.commit }}
        INPUT_SOURCE: ${{ inputs.source }}

    - name: Cache iron
      if: steps.install.outputs.built == 'true'
      continue-on-error: true
      uses: actions/cache/save@v5
      with:
        key: ${{ steps.prepare.outputs.cache-key }}
        path: ${{ steps.prepare.outputs.iron }}

    - name: Measure
      if: inputs.merge != 'true'
      continue-on-error: true
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/action.sh" measure
      env:
        ACTION_WORK: ${{ steps.prepare.outputs.work }}
        ACTION_IRON: ${{ steps.prepare.outputs.iron }}
        INPUT_WORKING_DIRECTORY: ${{ inputs.working-directory }}
        INPUT_BUDGET: ${{ inputs.budget }}
        INPUT_SHARD: ${{ inputs.shard }}
        INPUT_ARGS: ${{ inputs.args }}

    - name: Upload the shard
      if: steps.prepare.outputs.artifact != ''
      continue-on-error: true
      uses: actions/upload-artifact@v7
      with:
        name: ${{ steps.prepare.outputs.artifact }}
        path: ${{ steps.prepare.outputs.work }}/results
        overwrite: true

    - name: Download the shards
      if: inputs.merge == 'true'
      continue-on-error: true
      uses: actions/download-artifact@v8
      with:
        pattern: iron-${{ inputs.comment-key }}-shard-*
        path: ${{ steps.prepare.outputs.work }}/results
        merge-multiple: true

    - name: Report
      id: publish
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/action.sh" publish
      env:
        ACTION_WORK: ${{ steps.prepare.outputs.work }}
        ACTION_IRON: ${{ steps.prepare.outputs.iron }}
        ACTION_PULL_REQUEST: ${{ github.event.pull_request.number }}
        ACTION_HEAD: ${{ github.event.pull_request.head.sha || github.sha }}
        INPUT_STRICT: ${{ inputs.strict }}
        INPUT_SHARD: ${{ inputs.shard }}
        INPUT_COMMENT: ${{ inputs.comment }}
        INPUT_COMMENT_KEY: ${{ inputs.comment-key }}
        INPUT_TOKEN: ${{ inputs.token }}
