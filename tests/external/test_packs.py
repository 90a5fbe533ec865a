"""What a pack holds, what it refuses to hold, and what opening a stranger's does."""

import io
import json
import zipfile

import numpy as np
import polars as pl
import pytest
import skops.io

import icubench
from icubench import bundled
from icubench.config import packs
from icubench.core.errors import InputError
from icubench.external.opening import unpack
from icubench.methods.fitted import FittedModel
from tests.external.conftest import EXPORT, TREES, Site, pretrained

FEW = {"variables": ["hr", "crea", "age"]}
KINDS = {
    "forest": {"kind": "random_forest", "params": {"n_estimators": 5}},
    "boosted": {"kind": "xgboost", "params": {"n_estimators": 5}},
    "net": {"kind": "gru_d", "params": {"epochs": 1, "units": 4}},
    "events": {"kind": "event_set", "history": "events", "params": {"epochs": 1}},
}
RUNS = [
    *(
        (model, task)
        for model in ("forest", "boosted", "net")
        for task in ("mortality", "kidney_function", "icu_death")
    ),
    *(("events", "mortality"), ("blend", "mortality"), ("cox", "icu_death"), ("last_value", "kidney_function")),
    *(("linear_regression", "kidney_function"), ("clock", "mortality"), ("news2", "mortality")),
]


def rewritten(pack, out, change):
    """`change` edits the files by name. The checksums are then made to fit, as a forger would."""
    with zipfile.ZipFile(pack) as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    manifest = json.loads(files.pop("pack.json"))
    change(files, manifest)
    for name in (name for name in files if name.startswith("model/")):
        manifest["files"][name.removeprefix("model/")] = packs.hashlib.sha256(files[name]).hexdigest()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in (files | {"pack.json": json.dumps(manifest)}).items():
            archive.writestr(name, content)
    return out


@pytest.fixture(scope="module")
def many(tmp_path_factory):
    files = {f"models/{name}": content | FEW for name, content in KINDS.items()}
    files["models/blend"] = {"kind": "ensemble", "members": ["forest", "boosted"], "params": {"folds": 3}}
    files["models/knn"] = {"kind": "sklearn.neighbors.KNeighborsClassifier"}
    tasks = ["mortality", "kidney_function", "icu_death"]
    return Site(tmp_path_factory.mktemp("many"), files, datasets=[EXPORT], tasks=tasks, models=["boosted"])


@pytest.mark.slow
@pytest.mark.parametrize(("model", "task"), RUNS)
def test_each_kind_and_type_scores_an_open_stay_as_its_fit_did(many, model, task):
    many.build(lambda plan: plan.fitted.fit(model, task, "ward"))
    expected = many.predictions(f"{model}/supervised/{task}/ward/ward")
    stays = pl.read_parquet(many.folder / "results/data/ward/stays.parquet")
    stay = expected.join(stays, on="stay_id").sort("los_hours").row(-1, named=True)
    at = stay["admission_time"] + np.timedelta64(stay["hour"] + 1, "h").item()
    rows = icubench.load_model(many.pack(model, task, "ward")).score(bundled.ROOT / EXPORT["path"], at)
    column = "prediction" if task == "kidney_function" else "probability"
    ours = rows.filter(stay_id=stay["stay_id"])[column].to_list()
    assert ours == pytest.approx(expected.filter(stay_id=stay["stay_id"])[column].to_list(), rel=1e-4)


def test_a_kind_that_may_store_rows_is_refused(many):
    many.build(lambda plan: plan.fitted.fit("knn", "mortality", "ward"))
    with pytest.raises(InputError, match="may store patients' rows"):
        many.pack("knn", "mortality", "ward")


def test_a_model_that_is_out_of_date_is_not_packed(many):
    with pytest.raises(InputError, match="missing or out of date"):
        many.pack("prevalence", "mortality", "ward")


@pytest.mark.slow
def test_restricted_data_need_the_flag_and_leave_no_id_or_exact_count(tmp_path):
    task = {"extends": "aki", "where": "stay_id <> 'SYN1001'"}
    files = {"models/trees": TREES, "tasks/aki": task}
    site = Site(tmp_path, files, datasets=[EXPORT | {"access": "restricted"}], tasks=["aki"], models=["trees"]).build()
    with pytest.raises(InputError, match="--allow-restricted"):
        site.pack("trees", "aki", "ward")
    with zipfile.ZipFile(site.pack("trees", "aki", "ward", allow_restricted=True)) as archive:
        texts = {name: archive.read(name).decode() for name in archive.namelist()}
    assert not [name for name, text in texts.items() if "SYN1" in text or str(tmp_path) in text]
    assert all(count[0] in "≈<" for count in json.loads(texts["pack.json"])["card"]["cohort"].values())
    assert "train_rows" not in texts["model/model.json"] and "research only" in texts["card.md"]


def test_the_card_has_the_scores_and_the_model_gives_the_same_file_again(home, packed):
    before = packed.read_bytes()
    (score,) = icubench.load_model(packed).card["card"]["scores"]
    assert score["auroc"]["value"] == pytest.approx(home.board.filter(test_set="full")["auroc"].item(), abs=1e-4)
    assert home.pack("trees", "aki", "ward").read_bytes() == before


def names_a_class(files, manifest):
    about = json.loads(files["model/model.json"])
    files["model/model.json"] = json.dumps(about | {"kind": "subprocess.Popen"}).encode()


def holds_an_object(files, manifest):
    files["model/state.skops"] = skops.io.dumps({"estimator": np.poly1d([1])})


def holds_a_pickle(files, manifest):
    about = json.loads(files["model/model.json"])
    files["model/model.json"] = json.dumps(about | {"kind": "logistic_regression"}).encode()
    np.savez(stream := io.BytesIO(), weights=np.array([print], object), intercept=0)
    files["model/coefficients.npz"] = stream.getvalue()


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (names_a_class, "would run code"),
        (holds_an_object, "would run code"),
        (holds_a_pickle, "damaged"),
        (lambda files, manifest: files.update({"model/../../outside.txt": b"x"}), "damaged"),
        (lambda files, manifest: manifest.update(task={"kind": "os.system"}), "names code or files"),
        (lambda files, manifest: manifest.update(format_version=2), "Upgrade icubench"),
        (lambda files, manifest: files.update({"model/big.json": b" " * 30_000_000}), "over the limit"),
        (lambda files, manifest: files.pop("model/lightgbm.txt"), "damaged"),
    ],
)
def test_a_forged_pack_is_refused_and_writes_nothing(packed, tmp_path, change, words):
    forged = rewritten(packed, tmp_path / "forged.icubench", change)
    with pytest.raises(InputError, match=words):
        unpack(packs.describe(forged), tmp_path / "a/b/opened")
    assert not list(tmp_path.rglob("outside.txt"))


@pytest.mark.parametrize("damage", ["cut", "flipped", "empty"])
def test_a_damaged_pack_is_named(packed, tmp_path, damage):
    content = bytearray(packed.read_bytes())
    content[len(content) // 2] ^= 255
    (tmp_path / "p").write_bytes({"cut": content[:5000], "flipped": content, "empty": b""}[damage])
    with pytest.raises(InputError, match="is damaged"):
        icubench.load_model(tmp_path / "p")


@pytest.mark.slow
@pytest.mark.parametrize("folder", ["v1/models/gru", "v2/models/lightgbm", "v2/models/random_forest"])
def test_a_models_folder_of_an_earlier_release_is_validated(tmp_path, folder):
    stored = bundled.ROOT / "tests/stored" / folder
    files = pretrained(stored, accept_missing=True)
    site = Site(tmp_path, files, datasets=[EXPORT], tasks=["aki"], models=["theirs"]).build()
    row = site.board.filter(method="pretrained", test_set="all").row(0, named=True)
    assert (row["status"], row["local_labels"]) == ("ok", 0)
    assert row["threshold"] == pytest.approx(FittedModel.load(stored).about["threshold"], abs=1e-6)
