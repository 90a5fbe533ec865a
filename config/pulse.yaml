# PULSE's whole experiment. Set the three paths, export the providers' keys, and give permission for the hosted models.
#   ./run icubench plan --configfile config/pulse.yaml          what it will cost
#   ./run snakemake --cores 32 papers --configfile config/pulse.yaml
datasets:
  - {name: hirid, source: hirid, path: /data/hirid/1.1.1, protocol: yaib}
  - {name: mimic, source: mimic_iv, path: /data/mimiciv/2.2, protocol: yaib}
  - {name: eicu, source: eicu, path: /data/eicu-crd/2.0, protocol: yaib}
tasks: [mortality, aki, sepsis]
models:
  - random_forest
  - xgboost
  - lightgbm
  - cnn
  - inception_time
  - lstm
  - gru
  # Table 5, hosted
  - o3
  - claude_sonnet_4
  - grok_4
  - gemini_2_5_pro
  - gemini_2_5_flash
  # Table 5, on your GPUs
  - llama_3_1_8b
  - deepseek_r1_llama_8b
  - mistral_7b
  - gemma_3_4b
  - medgemma_4b
  # The system-message ablation (A.11)
  - llama_3_8b
  - mistral_7b_v0_2
  - gemma_2_9b
  - deepseek_coder_v2_lite
small_test_set: {draws: 5, stays: 100, windows: 10}
transfer: true
max_epochs: null
tuning_trials: 0

llm:
  # Nothing from these datasets goes to a hosted model without a line here for that dataset and provider.
  # Read the privacy section of docs/llms.md first. The providers are openai, anthropic, xai and gemini.
  #   - {dataset: eicu, to: openai, level: values}
  allow: []
  overrides:
    # hybrid_global picks features as the paper does. `hybrid_trained_on: all` gives its out-of-domain runs.
    # Each hosted model stops at the $25 of its file; raise that here with `budget`, once you have seen the plan.
    o3: &paper
      methods:
        [aggregation, zero_shot, one_shot, few_shot, chain_of_thought, summary, hybrid_global, collaborative, clinical]
      hybrid_trained_on: all
    claude_sonnet_4: *paper
    grok_4: *paper
    gemini_2_5_pro: *paper
    gemini_2_5_flash: *paper
    llama_3_1_8b: *paper
    deepseek_r1_llama_8b: *paper
    mistral_7b: *paper
    gemma_3_4b: *paper
    medgemma_4b: *paper
report: {papers: [pulse]}
