# A real model that runs on a laptop's CPU. It is so small that it shows the plumbing, not medicine.
kind: llm
model: transformers/HuggingFaceTB/SmolLM2-135M-Instruct
params: {temperature: 0.4, max_tokens: 400}
max_text_chars: 160   # left alone, it rarely ends an explanation
concurrency: 8
mem_mb: 3000
runtime_minutes: 60
# Few enough samples for the default run. `llm.overrides` in the config can widen this.
methods: [likelihood]
tasks: [mortality]
datasets: [synthetic_mimic]
