# For actionlint alone: as .github/actionlint.yaml, it declares the GPU runner's label.
self-hosted-runner:
  labels: [gpu]
