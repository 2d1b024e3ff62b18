include: ../_exact_yaml
task: arithmetic_stories
dataset_kwargs: {benchmark: stories}
metadata:  # --metadata overrides these, and may name a theme
  version: 3
  seed: 0
  size: 200
  min_depth: 1
  max_depth: 4
