# A current model, at its own defaults for sampling and reasoning. The price is LiteLLM's. Key: XAI_API_KEY.
kind: llm
model: xai/grok-4.7
params: {max_tokens: 16000}
price: {input: 2, output: 6}
budget: 25
methods: [zero_shot]
