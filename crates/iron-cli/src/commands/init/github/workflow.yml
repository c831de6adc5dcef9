name: iron

on:
  pull_request:
  merge_group:
  # This run builds the base, so that a new pull request finds it in the cache.
  push:
    branches:
      - {branch}

permissions:
  contents: read
  pull-requests: write

# An older push must not have the last word in the comment.
concurrency:
  group: iron-${{ github.ref }}
  cancel-in-progress: true

jobs:
  benchmarks:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false{setup}

      # Install here whatever else the benchmarks need.

      - uses: ./.github/actions/iron
        with:
          # With true, a regression fails the job.
          strict: false
          # With changes, a pull request in which nothing changed gets no comment.
          comment: true
          # The git URL that iron is installed from, unless it is on the PATH.
          source: {source}
