# The tasks were written in ten pairs of like difficulty. Before any run, a coin sent one of each pair to
# `tuning` and the other to `held-out`. Tune on the first only, and read no transcript of the second.
limits:
  maxSteps: 40
  maxMinutes: 30
