name: iron

on: pull_request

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
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false

      # Install here whatever the benchmarks need.

      - uses: ./.github/actions/iron
        with:
          # With true, a regression fails the job.
          strict: false
          # The git URL that iron is installed from, unless it is on the PATH.
          source: ${{ vars.IRON_SOURCE }}
