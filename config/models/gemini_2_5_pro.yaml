# PULSE Tables 5 and 6. Thinking counts against max_tokens, so the paper's 300 would leave no answer.
# Key: GEMINI_API_KEY.
kind: llm
model: gemini/gemini-2.5-pro
params:
  temperature: 0.4
  thinking: {type: enabled, budget_tokens: -1}
  max_tokens: 30000
price: {input: 1.25, output: 10}
budget: 25
methods: [aggregation, zero_shot, one_shot, few_shot, chain_of_thought]
