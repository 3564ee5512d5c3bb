# Copy to .github/workflows/. On each pull request, replays your corpus and runs the quick suite.
# It tests the targets of your nanfuzz.yaml, and needs no GPU: CUDA source runs on the CPU runner.
name: nanfuzz replay
on: pull_request
permissions:
  contents: read
  security-events: write # to show findings on their lines

env:
  NANFUZZ_REPOSITORY: ${{ vars.NANFUZZ_REPOSITORY }} # OWNER/NAME of nanfuzz, or of your copy

jobs:
  replay:
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v4
      - name: Fetch nanfuzz
        id: fetch
        working-directory: ${{ runner.temp }}
        run: |
          git clone --depth 1 "https://github.com/$NANFUZZ_REPOSITORY" nanfuzz
          nanfuzz/ci/setup
          echo "commit=$(git -C nanfuzz rev-parse HEAD)" >> "$GITHUB_OUTPUT"
          echo "$PWD/nanfuzz/build/bin" >> "$GITHUB_PATH"
      - uses: actions/cache@v4
        id: cache
        with:
          path: ${{ runner.temp }}/nanfuzz/build
          key: nanfuzz-${{ steps.fetch.outputs.commit }}
      - name: Build nanfuzz
        if: ${{ steps.cache.outputs.cache-hit != 'true' }}
        working-directory: ${{ runner.temp }}
        run: nanfuzz/fuzz/run --help
      - name: Replay the corpus
        if: ${{ hashFiles('corpus/*/**/*.json') != '' }}
        run: nanfuzz replay corpus --junit nanfuzz-out/replay.xml --sarif nanfuzz-out/replay.sarif
      - name: Run the suite
        if: ${{ !cancelled() }}
        run: nanfuzz conform --level quick --junit nanfuzz-out/conform.xml --sarif nanfuzz-out/conform.sarif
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
