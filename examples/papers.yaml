# The benchmarks of the papers that this project implements, with our prompts and greedy decoding.
#     hardmath run --config examples/papers.yaml
output: runs/papers
models:
  - Qwen/Qwen2.5-7B-Instruct
  - {name: Qwen2.5-7B-Instruct 5-shot, model: Qwen/Qwen2.5-7B-Instruct, shots: 5, tasks: [hardmath]}
tasks:
  - hardmath
  - {task: hardmath2, max_tokens: 8192}
  - math_perturb
  - math_level5
