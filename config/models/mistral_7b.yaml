# PULSE Tables 5 and 6. The workflow starts vLLM for it, on one GPU.
kind: llm
model: hosted_vllm/mistralai/Mistral-7B-Instruct-v0.3
context_tokens: 30300
params: {temperature: 0.4, max_tokens: 300}
concurrency: 64
methods: [aggregation, zero_shot, one_shot, few_shot, chain_of_thought, likelihood]
