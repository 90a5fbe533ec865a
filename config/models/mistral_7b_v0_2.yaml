# One of the four models of PULSE's system-message ablation (A.11).
kind: llm
model: hosted_vllm/mistralai/Mistral-7B-Instruct-v0.2
context_tokens: 30300
params: {temperature: 0.4, max_tokens: 300}
concurrency: 64
structured_output: false   # the ablation asks how well each message keeps a model to the format
methods: [aggregation_sm1, aggregation_sm2, aggregation_sm3, aggregation_sm4, aggregation_sm5]
