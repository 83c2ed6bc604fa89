site_name: npuviz
site_description: See, learn and debug Huawei Ascend NPU kernels, with no NPU
theme:
  name: readthedocs
  highlightjs: false # it would come from a CDN
exclude_docs: "*.py"
validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn
nav:
  - index.md
  - Tutorial: tutorial.md
  - glossary.md
  - How to:
      - debugger.md
      - vscode.md
      - investigating.md
      - run.md
      - ascendc.md
      - ascendc-vector.md
      - ascendc-files.md
      - operators.md
      - ascendc-copies-and-cube.md
      - ascendc-high-level.md
      - ascendc-matmul.md
      - cpp-kernels.md
      - real-programs.md
      - python-kernels.md
      - device.md
      - profile.md
      - msprof.md
      - sweeps.md
      - check.md
      - sharing.md
      - vta.md
      - pypto-runtime.md
      - teaching.md
      - hosting.md
  - Findings:
      - findings/README.md
      - findings/race.md
      - findings/deadlock.md
      - findings/data-cache.md
      - findings/flag-overflow.md
      - findings/flag-leak.md
      - findings/queue.md
      - findings/out-of-bounds.md
      - findings/misaligned.md
      - findings/invalid-instruction.md
      - findings/layout-mismatch.md
      - findings/uninitialized.md
      - findings/overlap.md
      - findings/nan.md
      - findings/vector-mask.md
      - findings/unwritten.md
      - findings/overwritten.md
      - findings/unneeded-sync.md
      - findings/empty-kernel.md
      - findings/core-type.md
      - findings/limit.md
      - findings/trap.md
      - findings/timer.md
      - findings/workspace.md
      - findings/saturation.md
      - findings/auto-mode.md
      - findings/ignore-comment.md
  - Reference:
      - api.md
      - cli.md
      - run-format.md
      - instructions.md
      - vector-instructions.md
      - model.md
      - timing.md
      - performance.md
      - compatibility.md
  - architecture.md
