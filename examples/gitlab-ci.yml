# Copy into .gitlab-ci.yml. Set NIGHTJAR_URL, and NIGHTJAR_TOKEN as a masked variable, in the project's CI/CD settings.
variables:
  NIGHTJAR_PROMPT:
    description: What the agent is to do
    value: ""
    expand: false

nightjar:
  image: node:24
  timeout: 60m
  rules:
    - if: $NIGHTJAR_PROMPT
  variables:
    # Where your copy of Nightjar lives. Nothing of it is installed or built.
    NIGHTJAR_SOURCE: https://gitlab.example.com/OWNER/nightjar.git
    NIGHTJAR_REF: main
  script:
    - git clone --quiet --depth 1 --branch "$NIGHTJAR_REF" "$NIGHTJAR_SOURCE" ".nightjar-$CI_JOB_ID"
    - node ".nightjar-$CI_JOB_ID/apps/ci/src/gitlab.js"
  after_script:
    - node ".nightjar-$CI_JOB_ID/apps/ci/src/gitlab.js" clean-up
  artifacts:
    when: always
    paths:
      - nightjar.md
    reports:
      dotenv: nightjar.env

use-the-result:
  image: node:24
  needs:
    - nightjar
  rules:
    - if: $NIGHTJAR_PROMPT
  script:
    - echo "$NIGHTJAR_VERDICT on ${NIGHTJAR_BRANCH:-no branch}"
