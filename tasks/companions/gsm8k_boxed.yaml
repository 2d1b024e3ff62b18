include: ../_exact_yaml
task: gsm8k_boxed
dataset_kwargs: {benchmark: gsm8k_boxed, subset: default}
metadata:
  version: 2
