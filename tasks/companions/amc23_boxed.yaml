include: ../_exact_yaml
task: amc23_boxed
dataset_kwargs: {benchmark: amc23_boxed, subset: default}
metadata:
  version: 1
