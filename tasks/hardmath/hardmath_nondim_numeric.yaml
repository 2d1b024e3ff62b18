include: ../_published_yaml
task: hardmath_nondim_numeric
dataset_kwargs: {benchmark: hardmath, subset: mini, part: nondim_numeric}
