# PULSE Tables 5 and 6, less the temperature of 0.4, which Claude refuses while thinking. Key: ANTHROPIC_API_KEY.
kind: llm
model: anthropic/claude-sonnet-4-20250514
params:
  thinking: {type: enabled, budget_tokens: 5000}
  max_tokens: 10000
structured_output: false   # for this model a schema is a forced tool call, which thinking does not allow
price: {input: 3, output: 15}
budget: 25
methods: [aggregation, zero_shot, one_shot, few_shot, chain_of_thought]
