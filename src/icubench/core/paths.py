"""Where each result lies. The rules use these patterns as they are, and the code fills them in with `at`."""

from pathlib import Path

RESULTS = "results"
SYNTHETIC = "results/synthetic/{dataset}"
DOWNLOAD = "results/downloads/{dataset}"

DATASET = "results/data/{dataset}"
STAGED = DATASET + "/tables"
STAYS = DATASET + "/stays.parquet"
EVENTS = DATASET + "/events"
HOURLY = DATASET + "/hourly.parquet"
ABOUT_DATASET = DATASET + "/dataset.json"
QUALITY = DATASET + "/quality.csv"
COVERAGE = DATASET + "/coverage.csv"
SOFA = DATASET + "/sofa.parquet"
VARIABLE_EVENTS = DATASET + "/variables/{variable}/events.parquet"
VARIABLE_HOURLY = DATASET + "/variables/{variable}/hourly.parquet"
VARIABLE_QUALITY = DATASET + "/variables/{variable}/quality.csv"
ARRAYS = DATASET + "/arrays"
COLUMN = DATASET + "/columns/{variable}"

SAMPLES = DATASET + "/{task}/samples.parquet"
ATTRITION = DATASET + "/{task}/attrition.csv"
SPLIT = DATASET + "/{task}/split.json"
POOL = DATASET + "/{task}/pool.parquet"
LABEL_BY_HOUR = DATASET + "/{task}/label_by_hour.csv"
DRAWS = DATASET + "/{task}/draws.parquet"
HISTORY = DATASET + "/{task}/history/{history}"
MEDS = "results/meds/{dataset}/{task}"

MODEL = "results/models/{model}/{task}/{trained_on}"
FOLD_MODELS = "results/folds/{model}/{task}/{trained_on}"
FOLD_MODEL = FOLD_MODELS + "/{fold}"
FOLD_PREDICTIONS = "results/fold_predictions/{model}/{task}/{trained_on}/{fold}"
MEMBER = "results/members/{model}/{task}/{trained_on}/{fold}/{member}/{part}"
EXTERNAL_MODEL = "results/external/{model}/{task}/{dataset}"
ADAPTED_MODEL = "results/adapted/{model}/{task}/{trained_on}/{dataset}"
PREDICTIONS = "results/predictions/{model}/{method}/{task}/{trained_on}/{dataset}.parquet"
ADAPTED_PREDICTIONS = "results/predictions/{model}/adapted/{task}/{trained_on}/{dataset}.parquet"
LOCAL_PREDICTIONS = "results/predictions/{model}/supervised/{task}/{trained_on}/{trained_on}.parquet"
OUTSIDE_PREDICTIONS = "results/predictions/{model}/{method}/{task}/none/{dataset}.parquet"
TRANSCRIPTS = "results/transcripts/{model}/{method}/{task}/{trained_on}/{dataset}.parquet"
SCORES = "results/scores/{model}/{task}/{trained_on}/{dataset}.parquet"
LLM_WEIGHTS = "downloads/llm/{model}.json"
VLLM = "downloads/vllm/bin/vllm"

METRICS = "results/metrics/{model}/{method}/{task}/{trained_on}/{dataset}.json"
IMPORTANCE = "results/importance/{model}/{task}/{trained_on}/{dataset}.json"
SEED = "results/seeds/{model}/{task}/{dataset}/{offset}/{fold}.json"
DAY_ZERO = "results/day_zero/{model}/{task}/{dataset}.json"
TABLES = "results/tables"
LEADERBOARD = "results/leaderboard.csv"
SUMMARY = "results/summary.json"
REPORT = "results/report/index.html"
PAPERS = [
    *(f"results/papers/pulse_figure{number}.csv" for number in (2, 3, 4, 5, 12, 14, 26, 27, 28)),
    "results/papers/pulse_table8.csv",
    *(f"results/papers/care_table{number}.csv" for number in (1, 2, 4)),
]
CASES = "results/cases/index.html"
STUDY = "study/{name}/study.json"
STUDY_SUMMARY = "results/study/{name}/summary.csv"
STUDY_RATINGS = "results/study/{name}/ratings.csv"

LOG = "results/logs/{job}.log"
RECEIPT = "results/receipts/{job}.json"
OUTDATED = "results/outdated"
LAST_CONFIG = "results/config.yaml"
VERSIONS = "results/versions.txt"


def at(pattern: str, **names: object) -> Path:
    return Path(pattern.format(**names))
