# Copy to .github/workflows/, and put the owner of your copy of nanfuzz in place of OWNER.
# Each night, runs the full suite and fuzzes, on a runner with a GPU.
name: nanfuzz nightly
on:
  schedule:
    - cron: "17 1 * * *"
  workflow_dispatch:
permissions:
  actions: read
  contents: read
  security-events: write # to show findings on their lines

jobs:
  fuzz:
    runs-on: [self-hosted, linux] # add the label of your GPU machines
    timeout-minutes: 300
    steps:
      - uses: actions/checkout@v4
      - uses: OWNER/nanfuzz/ci/action@main
        with:
          device: cuda
          level: full
          fuzz-time: 4h
