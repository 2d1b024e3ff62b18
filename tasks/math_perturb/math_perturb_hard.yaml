include: ../_exact_yaml
task: math_perturb_hard
dataset_kwargs: {benchmark: math_perturb, subset: hard}
