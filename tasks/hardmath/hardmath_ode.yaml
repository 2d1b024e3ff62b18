include: ../_published_yaml
task: hardmath_ode
dataset_kwargs: {benchmark: hardmath, subset: mini, part: ode}
