# Fails a merge request that makes a kernel slower. The runner needs a GPU, git and gpucmp.
kernel-regression:
  tags: [gpu]
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    GIT_DEPTH: 0
    THRESHOLD: 3%
  script:
    - /usr/share/gpucmp/ci/regression-gate "$CI_MERGE_REQUEST_DIFF_BASE_SHA" kernels/*/job.toml
  artifacts:
    when: always
    paths: [before.run, after.run, diff.html]
