ruleorder: fit > transfer


rule fit:
    input:
        lambda wildcards: plan.sample_files(wildcards.dataset, wildcards.task),
    output:
        model=directory("results/models/{model}/{task}/{dataset}"),
        predictions="results/predictions/{model}/supervised/{task}/{dataset}/{dataset}.parquet",
    log:
        "results/logs/fit/{model}/{task}/{dataset}.log",
    conda:
        "../../envs/icubench.yaml"
    threads: needs.model_threads
    resources:
        mem_mb=needs.mem_mb("fit"),
        runtime=needs.runtime("fit"),
        gpu=needs.model_gpus,
    params:
        spec=lambda wildcards: plan.fitted.fit_spec(wildcards.model, wildcards.task, wildcards.dataset),
    shell:
        run_script(
            "fit",
            "--spec {params.spec:q} --model {output.model:q} --predictions {output.predictions:q} --threads {threads}",
        )


rule transfer:
    input:
        samples=lambda wildcards: plan.sample_files(wildcards.dataset, wildcards.task),
        model=fitted_model,
    output:
        predictions="results/predictions/{model}/supervised/{task}/{trained_on}/{dataset}.parquet",
        recalibrated="results/predictions/{model}/recalibrated/{task}/{trained_on}/{dataset}.parquet",
    log:
        "results/logs/transfer/{model}/{task}/{trained_on}/{dataset}.log",
    conda:
        "../../envs/icubench.yaml"
    threads: needs.model_threads
    resources:
        mem_mb=needs.mem_mb("predict"),
        runtime=needs.runtime("predict"),
    params:
        spec=lambda wildcards: plan.fitted.transfer_spec(**wildcards),
    shell:
        run_script(
            "transfer",
            "--spec {params.spec:q} --model {input.model:q} --predictions {output.predictions:q}"
            " --recalibrated {output.recalibrated:q} --threads {threads}",
        )


rule score:
    input:
        features=lambda wildcards: plan.fitted.score_files(wildcards.task, wildcards.dataset),
        model=fitted_model,
    output:
        scores="results/scores/{model}/{task}/{trained_on}/{dataset}.parquet",
    log:
        "results/logs/score/{model}/{task}/{trained_on}/{dataset}.log",
    conda:
        "../../envs/icubench.yaml"
    threads: needs.model_threads
    resources:
        mem_mb=needs.mem_mb("predict"),
        runtime=needs.runtime("predict"),
    params:
        spec=lambda wildcards: plan.fitted.score_spec(**wildcards),
    shell:
        run_script(
            "score", "--spec {params.spec:q} --model {input.model:q} --scores {output.scores:q} --threads {threads}"
        )


rule seed:
    input:
        samples=lambda wildcards: plan.sample_files(wildcards.dataset, wildcards.task),
        model=fitted_model,
    output:
        result="results/seeds/{model}/{task}/{dataset}/{offset}.json",
    log:
        "results/logs/seed/{model}/{task}/{dataset}/{offset}.log",
    conda:
        "../../envs/icubench.yaml"
    threads: needs.model_threads
    resources:
        mem_mb=needs.mem_mb("fit"),
        runtime=needs.runtime("fit"),
        gpu=needs.model_gpus,
    params:
        spec=lambda wildcards: plan.fitted.seed_spec(
            wildcards.model, wildcards.task, wildcards.dataset, int(wildcards.offset)
        ),
    shell:
        run_script(
            "seed", "--spec {params.spec:q} --model {input.model:q} --result {output.result:q} --threads {threads}"
        )


rule day_zero:
    input:
        lambda wildcards: plan.cohort_files(wildcards.dataset, wildcards.task),
    output:
        result="results/day_zero/{model}/{task}/{dataset}.json",
    log:
        "results/logs/day_zero/{model}/{task}/{dataset}.log",
    conda:
        "../../envs/icubench.yaml"
    threads: needs.model_threads
    resources:
        mem_mb=needs.mem_mb("fit"),
        runtime=needs.runtime("fit"),
        gpu=needs.model_gpus,
    params:
        spec=lambda wildcards: plan.fitted.day_zero_spec(**wildcards),
    shell:
        run_script("day_zero", "--spec {params.spec:q} --result {output.result:q} --threads {threads}")
