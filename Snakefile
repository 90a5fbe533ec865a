from snakemake.utils import min_version

min_version("9.27")


include: "workflow/rules/setup.smk"
include: "workflow/rules/data.smk"
include: "workflow/rules/cohorts.smk"
include: "workflow/rules/inputs.smk"
include: "workflow/rules/fits.smk"
include: "workflow/rules/llms.smk"
include: "workflow/rules/predictions.smk"
include: "workflow/rules/external.smk"
include: "workflow/rules/evaluation.smk"
include: "workflow/rules/pages.smk"


rule all:
    default_target: True
    input:
        "results/leaderboard.csv",


rule fetch:
    """Download the demos and model weights beforehand, for compute nodes without internet."""
    input:
        plan.data.downloads(),
        plan.llm.downloads(),
