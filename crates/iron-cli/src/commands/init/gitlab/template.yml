# `iron init --gitlab --force` replaces this file, so put your own settings in the job that extends it.
.iron:
  # Artifacts of earlier jobs would be uncommitted files, and iron refuses a tree that has any.
  needs: []
  # An older push must not have the last word in the note.
  interruptible: true
  script:
    - bash "$CI_PROJECT_DIR/.gitlab/iron/job.sh"
  timeout: 45m
  cache:
    # Each merge request keeps its own copy of iron, so that it cannot change another's.
    - key: iron-$CI_JOB_NAME_SLUG-$CI_MERGE_REQUEST_IID
      when: always
      paths:
        - .iron-ci/tools/
    # A new merge request starts from the build of the base that the default branch left.
    - key: iron-base-$CI_JOB_NAME_SLUG-$CI_MERGE_REQUEST_IID
      fallback_keys:
        - iron-base-$CI_JOB_NAME_SLUG-
      unprotect: true
      when: always
      paths:
        - .iron-ci/base/
  artifacts:
    when: always
    expose_as: iron report
    paths:
      - .iron-ci/report/
    reports:
      junit: .iron-ci/report/junit.xml
  variables:
