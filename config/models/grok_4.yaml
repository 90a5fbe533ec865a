# PULSE Tables 5 and 6, less the thinking budget, for which Grok 4 has no setting. Key: XAI_API_KEY.
kind: llm
model: xai/grok-4
params: {temperature: 0.4, max_tokens: 30000}
price: {input: 3, output: 15}
budget: 25
methods: [aggregation, zero_shot, one_shot, few_shot, chain_of_thought]
