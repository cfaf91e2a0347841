name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm, windows-2025, macos-15]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - run: rustup update stable
      - name: The command
        run: cargo run --locked --package lindworm-cli -- run examples/hello.ll
      - name: The JIT, Reactor and the collector's kit
        run: |
          cargo test --locked --package lindworm --test systems
          cargo test --locked --package lindworm-reactor --test reactor -- --skip output
      - name: The library and the JIT's linker
        if: matrix.runner == 'windows-2025'
        run: cargo test --locked --package lindworm --package lindworm-jit --test library --test linking --example moss
      - name: All the rest, which assumes Linux on x86-64
        if: matrix.runner == 'ubuntu-24.04'
        run: cargo test --locked --workspace
