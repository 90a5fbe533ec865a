# A current model, at its own defaults for sampling and reasoning. The price is LiteLLM's. Key: OPENAI_API_KEY.
kind: llm
model: openai/gpt-6.2-sol
params: {max_tokens: 16000}
price: {input: 2, output: 10}
budget: 25
methods: [zero_shot]
