# PULSE Tables 5 and 6. The workflow starts vLLM for it, on one GPU.
kind: llm
model: hosted_vllm/deepseek-ai/DeepSeek-R1-Distill-Llama-8B
revision: main   # sets its answers apart from those that release 0.2 cached, under a tokenizer that dropped spaces
context_tokens: 50000
params: {temperature: 0.4, max_tokens: 20000}
concurrency: 64
vllm:
  arguments: [--reasoning-parser, deepseek_r1]   # the schema then binds only the text after the reasoning
methods: [aggregation, zero_shot, one_shot, few_shot, chain_of_thought]
