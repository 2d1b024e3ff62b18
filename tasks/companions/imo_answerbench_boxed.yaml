include: ../_exact_yaml
task: imo_answerbench_boxed
dataset_kwargs: {benchmark: imo_answerbench_boxed, subset: default}
metadata:
  version: 1
