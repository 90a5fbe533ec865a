from icubench.planning.llm import VLLM_PROGRAM, transcript

# A model file gets a rule of its own, because one job writes all of its predictions.
for llm_job in plan.llm.jobs.values():

    rule:
        name:
            f"llm_{llm_job.name}"
        input:
            data=llm_job.inputs,
            vllm=[ancient(path) for path in plan.llm.environment(llm_job)],
        output:
            predictions=[entry.predictions for entry in llm_job.entries],
            transcripts=[transcript(entry) for entry in llm_job.entries],
        log:
            llm_job.log,
        conda:
            "../../envs/icubench.yaml"
        threads: llm_job.threads
        resources:
            mem_mb=llm_job.mem_mb,
            runtime=llm_job.runtime,
            gpu=llm_job.gpus,
        params:
            spec=lambda wildcards, llm_job=llm_job: plan.llm.spec(llm_job),
        shell:
            run_script("llm", "--spec {params.spec:q} --threads {threads}")


rule download_llm:
    output:
        note="downloads/llm/{model}.json",
    log:
        "results/logs/download_llm/{model}.log",
    localrule: True
    conda:
        "../../envs/icubench.yaml"
    params:
        spec=lambda wildcards: plan.llm.download_spec(wildcards.model),
    shell:
        run_script("download_llm", "--spec {params.spec:q} --output {output.note:q}")


rule install_vllm:
    output:
        program=VLLM_PROGRAM,
    log:
        "results/logs/install_vllm.log",
    localrule: True
    conda:
        "../../envs/icubench.yaml"
    shell:
        run_script("install_vllm", "--program {output.program:q}")
