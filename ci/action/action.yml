name: nanfuzz
description: >
  Tests the targets of your nanfuzz.yaml: replays your corpus, runs the conformance suite, and can fuzz.
inputs:
  device:
    description: cpu needs no GPU. With cuda, a runner that has lost its GPU fails the job.
    default: cpu
  corpus:
    description: The folder of cases to replay, if it has any.
    default: corpus
  level:
    description: Of the conformance suite, quick or full; or empty for none.
    default: quick
  fuzz-time:
    description: How long to fuzz, such as 4h; or empty for not at all.
    default: ""
  upload-sarif:
    description: >
      Whether to show findings on their lines. A private repository needs code scanning turned on.
    default: "true"
runs:
  using: composite
  steps:
    - name: Install what nanfuzz needs
      id: setup
      shell: bash
      run: '"$GITHUB_ACTION_PATH/install" setup'
    - uses: actions/cache/restore@v4
      id: cache
      with:
        path: ${{ runner.temp }}/nanfuzz
        key: ${{ steps.setup.outputs.key }}
    - name: Build nanfuzz
      if: ${{ steps.cache.outputs.cache-hit != 'true' }}
      shell: bash
      run: '"$GITHUB_ACTION_PATH/install" build'
    # Saved at once, since a job that has findings fails.
    - uses: actions/cache/save@v4
      if: ${{ steps.cache.outputs.cache-hit != 'true' }}
      with:
        path: ${{ runner.temp }}/nanfuzz
        key: ${{ steps.setup.outputs.key }}
    - name: Test
      shell: bash
      env:
        DEVICE: ${{ inputs.device }}
        CORPUS: ${{ inputs.corpus }}
        LEVEL: ${{ inputs.level }}
        FUZZ_TIME: ${{ inputs.fuzz-time }}
      run: '"$GITHUB_ACTION_PATH/test"'
    - uses: github/codeql-action/upload-sarif@v4
      if: ${{ !cancelled() && inputs.upload-sarif == 'true' && hashFiles('nanfuzz-out/replay.sarif') != '' }}
      with:
        sarif_file: nanfuzz-out/replay.sarif
        category: nanfuzz-replay
    - uses: github/codeql-action/upload-sarif@v4
      if: ${{ !cancelled() && inputs.upload-sarif == 'true' && hashFiles('nanfuzz-out/conform.sarif') != '' }}
      with:
        sarif_file: nanfuzz-out/conform.sarif
        category: nanfuzz-conform
    - uses: github/codeql-action/upload-sarif@v4
      if: ${{ !cancelled() && inputs.upload-sarif == 'true' && hashFiles('nanfuzz-out/fuzz.sarif') != '' }}
      with:
        sarif_file: nanfuzz-out/fuzz.sarif
        category: nanfuzz-fuzz
    - uses: actions/upload-artifact@v4
      if: ${{ !cancelled() }}
      with:
        name: nanfuzz-${{ github.job }}-${{ strategy.job-index }}
        path: nanfuzz-out
