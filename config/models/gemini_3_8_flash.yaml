# A current model, at its own defaults for sampling and reasoning. The price is LiteLLM's. Key: GEMINI_API_KEY.
kind: llm
model: gemini/gemini-3.8-flash
params: {max_tokens: 16000}
price: {input: 0.75, output: 3.75}
budget: 25
methods: [zero_shot]
