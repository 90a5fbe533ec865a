# CARE's three-agent baselines. All three models are resident at once; give any of them an endpoint to share it.
kind: llm
roles:
  agents: [gpt_oss_120b, qwen_3_5_122b, llada_2_1_flash]
methods: [majority_vote, rsmad, confmad, confmad_majority]
