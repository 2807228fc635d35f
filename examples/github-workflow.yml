# Save as .github/workflows/nightjar.yml. OWNER/nightjar is where your copy of Nightjar lives.
name: Nightjar

on:
  workflow_dispatch:
    inputs:
      prompt:
        description: What the agent is to do
        required: true

permissions: {}

jobs:
  task:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - id: nightjar
        uses: OWNER/nightjar@main
        with:
          url: ${{ vars.NIGHTJAR_URL }}
          token: ${{ secrets.NIGHTJAR_TOKEN }}
          prompt: ${{ inputs.prompt }}

      - name: Use the result
        env:
          VERDICT: ${{ steps.nightjar.outputs.verdict }}
          BRANCH: ${{ steps.nightjar.outputs.branch }}
        run: echo "$VERDICT on ${BRANCH:-no branch}"
