include: ../_exact_yaml
task: math_perturb_original
dataset_kwargs: {benchmark: math_perturb, subset: original}
