include: ../_fresh_yaml
task: hardmath_fresh_ode
dataset_kwargs: {benchmark: hardmath, subset: fresh, part: ode}
