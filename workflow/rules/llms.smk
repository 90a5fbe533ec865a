# A model file gets a rule of its own, because one job writes all of its predictions, so that the model loads once.
for llm in plan.llm.jobs.values():
    job = Stage(plan.llm.llm, model=llm.name)

    rule:
        name:
            f"llm_{llm.name}"
        input:
            cases=job.input("cases"),
            models=job.input("models"),
            vllm=[ancient(path) for path in plan.llm.environment(llm)],
            job=job.record,
        output:
            predictions=[entry.predictions for entry in llm.entries],
            transcripts=[entry.transcripts for entry in llm.entries],
        log:
            job.log,
        conda:
            "../../envs/icubench.yaml"
        threads: job.threads
        resources:
            **job.resources,
        shell:
            RUN


job = Stage(plan.llm.download_llm)


rule download_llm:
    """Fetch a model's weights into the Hugging Face cache."""
    input:
        job=job.record,
    output:
        note=paths.LLM_WEIGHTS,
    log:
        job.log,
    localrule: True
    conda:
        "../../envs/icubench.yaml"
    shell:
        RUN


job = Stage(plan.llm.install_vllm)


rule install_vllm:
    """Install vLLM into an environment of its own."""
    input:
        job=job.record,
    output:
        program=paths.VLLM,
    log:
        job.log,
    localrule: True
    conda:
        "../../envs/icubench.yaml"
    shell:
        RUN
