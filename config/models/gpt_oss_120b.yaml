# A local model of CARE. The paper gives no sampling settings; these are ours. Sized for one 80 GB GPU.
kind: llm
model: hosted_vllm/openai/gpt-oss-120b
context_tokens: 16384
params: {temperature: 1.0, max_tokens: 8000}
concurrency: 32
vllm:   # from vLLM's recipe for one H100, which runs out of memory at the defaults
  arguments: [--gpu-memory-utilization, "0.95", --max-num-batched-tokens, "1024"]
mem_mb: 96000
methods: [single_pass]
