include: ../_published_yaml
task: hardmath_full_nondim_symbolic
dataset_kwargs: {benchmark: hardmath, subset: full, part: nondim_symbolic}
