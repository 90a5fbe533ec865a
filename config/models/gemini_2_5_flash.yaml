# PULSE Tables 5 and 6, with the stable release in place of the paper's preview-05-20. Key: GEMINI_API_KEY.
kind: llm
model: gemini/gemini-2.5-flash
params:
  temperature: 0.4
  thinking: {type: enabled, budget_tokens: 0}
  max_tokens: 300
price: {input: 0.3, output: 2.5}
budget: 25
methods: [aggregation, zero_shot, one_shot, few_shot, chain_of_thought]
