task: hardmath_found_integral
dataset_kwargs:
  benchmark: found
  subset:
    name: integral
    min_depth: 1
    max_depth: 3
    theme: null
    level: easy
  part:
  - 2 terms, lowest degree 4 to 7
metric_list:
- metric: score
  aggregation: mean
  higher_is_better: true
- metric: acc
  aggregation: mean
  higher_is_better: true
- metric: no_answer
  aggregation: mean
  higher_is_better: false
metadata:
  version: 2
  format_version: 1
  seed: 0
  size: 20
  fresh_version: 2
custom_dataset: !function hardmath_lm_eval.harness.tasks.dataset
test_split: test
output_type: generate_until
doc_to_text: !function hardmath_lm_eval.harness.tasks.prompt
doc_to_target: answer
process_results: !function hardmath_lm_eval.harness.tasks.metrics
fewshot_split: test  # never drawn from: see the sampler
fewshot_config:
  sampler: !function hardmath_lm_eval.harness.tasks.Examples
  doc_to_target: !function hardmath_lm_eval.harness.tasks.worked_solution
generation_kwargs:
  until: ["\n\nProblem:\n"]
  max_gen_toks: 2048
  temperature: 0.0  # no do_sample, which would keep a command-line temperature greedy
filter_list:
  - name: none
    filter:
      - function: !function hardmath_lm_eval.harness.tasks.Grade
