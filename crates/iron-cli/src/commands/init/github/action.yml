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
    description: The branch or full commit to compare with. The default is the base of the pull request or merge queue, or the default branch.
  shard:
    description: Measure this part of the suite, such as 2/4, and leave the comment to a job with `merge`.
  merge:
    description: With true, measure nothing, and report on the shards that earlier jobs measured.
    default: "false"
  comment:
    description: With false, only the job summary is written. With changes, no comment is begun if nothing changed.
    default: "true"
  comment-key:
    description: Jobs with different keys keep separate comments and separate shards.
    default: benchmarks
  source:
    description: The git URL to install iron from, where there is none on the PATH.
  source-ref:
    description: The branch, tag or full commit of `source`. The default is its default branch.
  sha256:
    description: The digest that the release's archive must have. iron is then never built from source.
  cache:
    description: With false, the base's build is not kept in GitHub's cache.
    default: "true"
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
  junit:
    description: The path of the same report as JUnit XML, if there is one.
    value: ${{ steps.publish.outputs.junit }}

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
        ACTION_REPOSITORY: ${{ github.action_repository }}
        ACTION_REF: ${{ github.action_ref }}
        INPUT_STRICT: ${{ inputs.strict }}
        INPUT_CACHE: ${{ inputs.cache }}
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
        INPUT_BASE: ${{ inputs.base || github.base_ref || github.event.merge_group.base_sha || github.event.repository.default_branch }}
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
        ACTION_ARCHIVE: ${{ steps.prepare.outputs.archive }}
        INPUT_SHA256: ${{ inputs.sha256 }}
        INPUT_SOURCE: ${{ inputs.source }}

    - name: Cache iron
      if: steps.install.outputs.save == 'true'
      continue-on-error: true
      uses: actions/cache/save@v5
      with:
        key: ${{ steps.prepare.outputs.cache-key }}
        path: ${{ steps.prepare.outputs.iron }}

    - name: Name the cache of the base's build
      id: locate
      if: inputs.merge != 'true'
      continue-on-error: true
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/action.sh" locate
      env:
        ACTION_WORK: ${{ steps.prepare.outputs.work }}
        ACTION_IRON: ${{ steps.prepare.outputs.iron }}
        INPUT_WORKING_DIRECTORY: ${{ inputs.working-directory }}
        INPUT_CACHE: ${{ inputs.cache }}
        INPUT_COMMENT_KEY: ${{ inputs.comment-key }}
        INPUT_SHARD: ${{ inputs.shard }}

    - name: Restore the base's build
      id: restore
      if: steps.locate.outputs.folder != ''
      continue-on-error: true
      uses: actions/cache/restore@v5
      with:
        key: ${{ steps.locate.outputs.key }}
        restore-keys: ${{ steps.locate.outputs.prefix }}
        path: ${{ steps.locate.outputs.folder }}

    - name: Measure
      id: measure
      if: inputs.merge != 'true'
      continue-on-error: true
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/action.sh" measure
      env:
        ACTION_WORK: ${{ steps.prepare.outputs.work }}
        ACTION_IRON: ${{ steps.prepare.outputs.iron }}
        ACTION_CACHE: ${{ steps.locate.outputs.folder }}
        ACTION_CACHE_HIT: ${{ steps.restore.outputs.cache-hit }}
        INPUT_WORKING_DIRECTORY: ${{ inputs.working-directory }}
        INPUT_BUDGET: ${{ inputs.budget }}
        INPUT_SHARD: ${{ inputs.shard }}
        INPUT_ARGS: ${{ inputs.args }}

    - name: Cache the base's build
      if: steps.measure.outputs.save == 'true'
      continue-on-error: true
      uses: actions/cache/save@v5
      with:
        key: ${{ steps.locate.outputs.key }}
        path: ${{ steps.locate.outputs.folder }}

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
