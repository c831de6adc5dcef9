# iron gates its own pull requests. The action builds iron from this checkout.
name: iron

on: pull_request

permissions:
  contents: read
  pull-requests: write

concurrency:
  group: iron-${{ github.ref }}
  cancel-in-progress: true

jobs:
  benchmarks:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - name: Install the toolchain of rust-toolchain.toml
        run: rustup toolchain install
      - uses: ./.github/actions/iron
        with:
          strict: true
