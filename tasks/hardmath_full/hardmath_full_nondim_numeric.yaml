include: ../_published_yaml
task: hardmath_full_nondim_numeric
dataset_kwargs: {benchmark: hardmath, subset: full, part: nondim_numeric}
