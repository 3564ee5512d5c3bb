# Copy to .github/workflows/. Each night, runs the full suite and fuzzes, on a runner with a GPU.
# It tests the targets of your nanfuzz.yaml.
# With --device cuda, a runner that has lost its GPU fails the job.
name: nanfuzz nightly
on:
  schedule:
    - cron: "17 1 * * *"
  workflow_dispatch:
permissions:
  contents: read

env:
  NANFUZZ_REPOSITORY: ${{ vars.NANFUZZ_REPOSITORY }} # OWNER/NAME of nanfuzz, or of your copy

jobs:
  fuzz:
    runs-on: [self-hosted, linux] # add the label of your GPU machines
    timeout-minutes: 300
    steps:
      - uses: actions/checkout@v4
      - name: Build nanfuzz
        working-directory: ${{ runner.temp }}
        run: |
          git clone --depth 1 "https://github.com/$NANFUZZ_REPOSITORY" nanfuzz
          nanfuzz/fuzz/run --help
          echo "$PWD/nanfuzz/build/bin" >> "$GITHUB_PATH"
      - name: Run the suite
        run: nanfuzz conform --device cuda --junit nanfuzz-out/conform.xml
      - name: Fuzz
        if: ${{ !cancelled() }}
        run: nanfuzz fuzz --device cuda --time 4h --junit nanfuzz-out/fuzz.xml
      - uses: actions/upload-artifact@v4
        if: ${{ always() }}
        with:
          name: nanfuzz
          path: nanfuzz-out
