# PULSE Tables 5 and 6, less the temperature of 0.4, which o3 refuses. Key: OPENAI_API_KEY.
kind: llm
model: openai/o3-2025-04-16
params: {reasoning_effort: medium, max_tokens: 30000}
price: {input: 2, output: 8}
budget: 25
methods: [aggregation, zero_shot, one_shot, few_shot, chain_of_thought]
