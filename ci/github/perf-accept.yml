# Records a branch's head as the baseline, and pushes the record to that branch.
# Copy to .github/workflows/, and peakgate.sh to ci/. Start it from the Actions tab.
name: Accept a performance baseline

on:
  workflow_dispatch:
    inputs:
      reason:
        description: Why these timings are accepted
        required: true
      tests:
        description: Which tests, as a GoogleTest filter
        default: '*'
      gpu:
        description: Record on the self-hosted GPU runner
        type: boolean
        default: false

permissions:
  contents: write

concurrency:
  group: perf-accept-${{ github.ref }}

jobs:
  accept:
    if: ${{ github.ref_type == 'branch' }}
    runs-on: ${{ fromJSON(inputs.gpu && '["self-hosted", "linux", "gpu"]' || '["ubuntu-24.04"]') }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
          submodules: recursive
      - name: Install peakgate
        if: ${{ !inputs.gpu }}
        env:
          PERF_DEB: ${{ vars.PERF_DEB }}
        run: ci/peakgate.sh install
      - name: Build
        run: ci/peakgate.sh build
      - name: Record and push
        env:
          PERF_BRANCH: ${{ github.ref_name }}
          PERF_REASON: ${{ inputs.reason }}
          PERF_TESTS: ${{ inputs.tests }}
          PERF_AUTHOR: ${{ github.actor }}
          PERF_EMAIL: ${{ github.actor_id }}+${{ github.actor }}@users.noreply.github.com
        run: ci/peakgate.sh accept
