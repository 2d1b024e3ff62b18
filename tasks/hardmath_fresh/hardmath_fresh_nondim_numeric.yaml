include: ../_fresh_yaml
task: hardmath_fresh_nondim_numeric
dataset_kwargs: {benchmark: hardmath, subset: fresh, part: nondim_numeric}
