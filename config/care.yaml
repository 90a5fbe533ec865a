# CARE's whole experiment. Set the path, export OPENAI_API_KEY, serve LLaDA (see its model file), and give permission.
#   ./run icubench plan --configfile config/care.yaml           what it will cost
#   ./run snakemake --cores 32 papers --configfile config/care.yaml
datasets:
  - {name: mimic, source: mimic_iv, path: /data/mimiciv/3.1}
tasks: [dos]
# gpt_5 is listed for Table 4 alone, in which it sees patient values. As CARE's remote model it need not be listed.
models: [logistic_regression, random_forest, no_llm, gpt_oss_120b, qwen_3_5_122b, llada_2_1_flash, care_agents, gpt_5]
report: {papers: [care], umap: true}

llm:
  # Read the privacy section of docs/llms.md first. CARE itself needs this line, with gpt_5 taken out of `models`:
  #   - {dataset: mimic, to: openai, level: metadata}
  # Table 4 needs `level: values` instead.
  allow: []
  overrides:
    no_llm: {methods: [care_rules]}
    gpt_oss_120b:
      methods: [single_pass, single_pass_gated, care, care_no_gate, care_backbone, care_no_stage1, care_no_stage3]
      roles: {remote: gpt_5}
    qwen_3_5_122b: &care
      methods: [single_pass, single_pass_gated, care, care_no_gate]
      roles: {remote: gpt_5}
    llada_2_1_flash: *care
