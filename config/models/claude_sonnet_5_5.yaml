# A current model, at its own defaults for sampling and reasoning. The price is LiteLLM's. Key: ANTHROPIC_API_KEY.
kind: llm
model: anthropic/claude-sonnet-5-5
params: {max_tokens: 16000}
price: {input: 2, output: 10}
budget: 25
methods: [zero_shot]
