# A local model of CARE. vLLM 0.31 cannot run this diffusion model: serve it yourself at this address.
kind: llm
model: hosted_vllm/inclusionAI/LLaDA2.1-flash
endpoint: http://127.0.0.1:30000/v1
params: {temperature: 0, max_tokens: 2000}
structured_output: false   # a grammar needs left-to-right decoding
price: {input: 0, output: 0}
methods: [single_pass]
