include: ../_exact_yaml
task: math_perturb_simple
dataset_kwargs: {benchmark: math_perturb, subset: simple}
