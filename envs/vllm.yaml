# vLLM dictates the version of torch, so it lives apart from icubench. The rule install_vllm reads the pip list.
name: icubench-vllm
channels:
  - conda-forge
dependencies:
  - python=3.11
  - pip
  - pip:
      - vllm==0.31.0
