include: ../_exact_yaml
task: aime26_boxed
dataset_kwargs: {benchmark: aime26_boxed, subset: default}
metadata:
  version: 1
