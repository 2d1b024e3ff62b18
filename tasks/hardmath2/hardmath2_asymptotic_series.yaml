include: ../_published_yaml
task: hardmath2_asymptotic_series
dataset_kwargs: {benchmark: hardmath2, subset: default, part: asymptotic_series}
metadata:
  version: 1
