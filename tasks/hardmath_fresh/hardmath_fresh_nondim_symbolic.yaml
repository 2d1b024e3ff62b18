include: ../_fresh_yaml
task: hardmath_fresh_nondim_symbolic
dataset_kwargs: {benchmark: hardmath, subset: fresh, part: nondim_symbolic}
