include: ../_exact_yaml
task: olympiadbench_boxed
dataset_kwargs: {benchmark: olympiadbench_boxed, subset: default}
metadata:
  version: 1
