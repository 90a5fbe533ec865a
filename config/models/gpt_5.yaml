# CARE's remote model. It takes no temperature, and its reasoning counts against max_tokens. Key: OPENAI_API_KEY.
kind: llm
model: openai/gpt-5-2025-08-07
params: {max_tokens: 16000}
price: {input: 1.25, output: 10}
budget: 25
methods: [single_pass]
