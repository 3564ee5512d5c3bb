# Copy to .github/workflows/. On each pull request, replays your corpus and runs the quick suite.
# It needs no GPU: CUDA source runs on the CPU runner.
name: nanfuzz replay
on: pull_request
permissions:
  contents: read
  security-events: write # to show findings on their lines

env:
  NANFUZZ_REPOSITORY: ${{ vars.NANFUZZ_REPOSITORY }} # OWNER/NAME of nanfuzz, or of your copy
  TARGET: src/reduce.cu:row_max
  OP: maxloc

jobs:
  replay:
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v4
      - name: Build nanfuzz
        working-directory: ${{ runner.temp }}
        run: |
          git clone --depth 1 "https://github.com/$NANFUZZ_REPOSITORY" nanfuzz
          nanfuzz/fuzz/run --help
          echo "$PWD/nanfuzz/build/bin" >> "$GITHUB_PATH"
      - name: Replay the corpus
        run: nanfuzz replay "$TARGET" corpus --op "$OP" --known corpus/known.json --junit nanfuzz-out/replay.xml --sarif nanfuzz-out/replay.sarif
      - name: Run the suite
        if: ${{ !cancelled() }}
        run: nanfuzz conform "$TARGET" --op "$OP" --level quick --known corpus/known.json --junit nanfuzz-out/conform.xml --sarif nanfuzz-out/conform.sarif
      - uses: github/codeql-action/upload-sarif@v3
        if: ${{ !cancelled() }}
        continue-on-error: true # a private repository needs code scanning turned on
        with:
          sarif_file: nanfuzz-out/replay.sarif
          category: nanfuzz-replay
      - uses: github/codeql-action/upload-sarif@v3
        if: ${{ !cancelled() }}
        continue-on-error: true
        with:
          sarif_file: nanfuzz-out/conform.sarif
          category: nanfuzz-conform
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: nanfuzz
          path: nanfuzz-out
