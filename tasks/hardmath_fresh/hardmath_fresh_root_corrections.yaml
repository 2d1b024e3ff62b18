include: ../_fresh_yaml
task: hardmath_fresh_root_corrections
dataset_kwargs: {benchmark: hardmath, subset: fresh, part: root_corrections}
