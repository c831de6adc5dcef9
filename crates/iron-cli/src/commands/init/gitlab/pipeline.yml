include:
  - local: .gitlab/iron/template.yml

iron:
  extends: .iron
  stage: test
  # Building iron needs cargo, and the note in the merge request needs curl and jq.
  image: rust:1.95
  before_script:
{setup}    # Install here whatever else the benchmarks need.
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    # This run builds the base, so that a new merge request finds it in the cache.
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  # With false, a regression fails the pipeline.
  allow_failure: true
