include: ../_published_yaml
task: hardmath_nondim_symbolic
dataset_kwargs: {benchmark: hardmath, subset: mini, part: nondim_symbolic}
