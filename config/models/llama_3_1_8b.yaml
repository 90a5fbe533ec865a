# PULSE Tables 5 and 6. The workflow starts vLLM for it, on one GPU. Its weights are gated: set HF_TOKEN.
kind: llm
model: hosted_vllm/meta-llama/Llama-3.1-8B-Instruct
context_tokens: 30300
params: {temperature: 0.4, max_tokens: 300}
concurrency: 64
methods: [aggregation, zero_shot, one_shot, few_shot, chain_of_thought, likelihood]
