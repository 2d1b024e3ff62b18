include: ../_exact_yaml
task: aime25_boxed
dataset_kwargs: {benchmark: aime25_boxed, subset: default}
metadata:
  version: 2
