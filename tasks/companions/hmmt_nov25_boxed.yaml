include: ../_exact_yaml
task: hmmt_nov25_boxed
dataset_kwargs: {benchmark: hmmt_nov25_boxed, subset: default}
metadata:
  version: 1
