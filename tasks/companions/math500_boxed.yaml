include: ../_exact_yaml
task: math500_boxed
dataset_kwargs: {benchmark: math500_boxed, subset: default}
metadata:
  version: 2
