# Copy to .github/workflows/, and put the owner of your copy of nanfuzz in place of OWNER.
# On each pull request, replays your corpus and runs the quick suite, with no GPU.
name: nanfuzz replay
on:
  pull_request:
  push:
    branches: [main] # pull requests share only the caches of this branch
permissions:
  actions: read
  contents: read
  security-events: write # to show findings on their lines

jobs:
  replay:
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v4
      - uses: OWNER/nanfuzz/ci/action@main
