# A second model for the CPU, to try roles and debates. It too shows the plumbing, not medicine.
kind: llm
model: transformers/HuggingFaceTB/SmolLM2-360M-Instruct
params: {temperature: 0.4, max_tokens: 400}
max_text_chars: 160
concurrency: 8
mem_mb: 5000
methods: [likelihood, single_pass]
