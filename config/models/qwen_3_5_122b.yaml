# A local model of CARE. The paper gives no sampling settings; these are ours. Sized for four 80 GB GPUs.
kind: llm
model: hosted_vllm/Qwen/Qwen3.5-122B-A10B
context_tokens: 16384
params:
  temperature: 0.7
  max_tokens: 2000
  extra_body: {chat_template_kwargs: {enable_thinking: false}}   # the paper's 745 tokens a sample leave no room for it
vllm:
  tensor_parallel: 4
  # No memory for the vision encoder, and no kernel that needs nvcc.
  arguments: [--language-model-only, --reasoning-parser, qwen3, --gdn-prefill-backend, triton]
concurrency: 32
mem_mb: 128000
methods: [single_pass]
