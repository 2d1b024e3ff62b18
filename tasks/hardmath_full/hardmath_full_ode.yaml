include: ../_published_yaml
task: hardmath_full_ode
dataset_kwargs: {benchmark: hardmath, subset: full, part: ode}
