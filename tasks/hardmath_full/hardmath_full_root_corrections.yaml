include: ../_published_yaml
task: hardmath_full_root_corrections
dataset_kwargs: {benchmark: hardmath, subset: full, part: root_corrections}
