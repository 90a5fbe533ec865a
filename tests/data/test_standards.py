"""OMOP, CLIF and MEDS: what each says of invented patients, and the MIMIC-IV demo through all of them."""

import json
from datetime import UTC, timedelta

import meds
import polars as pl
import pyarrow.parquet as pq
import pytest
import yaml
from polars.testing import assert_frame_equal

from icubench import bundled
from icubench.config.mapping import load_mapping, plain
from icubench.core.errors import InputError
from icubench.core.variables import BUNDLED, LABS
from icubench.sources.check import check
from icubench.sources.quality import RESCALED
from icubench.sources.readers.parsing import listed
from icubench.sources.readers.units import conversion
from icubench.tasks.export import export
from tests.data import standards
from tests.data.pipeline import at, eicu_stays, exported, run

HOUR, DAY = 60, 1440
VITALS = ["hr", "sbp", "dbp", "map", "resp", "o2sat", "temp"]


def omop(folder, version, suffix, mapping=None, **more):
    """Patient 1 moves between two ICUs and dies there. Patient 2 dies on a ward, on the day of leaving the ICU."""
    places = [(11, 1, 32037, 0, 10), (12, 1, 4305366, 10, 40), (21, 2, 32037, 0, 12), (22, 2, 581383, 12, 20)]
    places += [(31, 3, 0, 0, 30)]
    outcome = {"5.3": "discharge_to_concept_id", "5.4": "discharged_to_concept_id"}[version]
    measured = [(3027018, 80, 8541, None), (3016723, 88.4, 8749, None), (3020891, 98.6, 9289, None)]
    measured += [(0, 4.1, 0, "K_POC"), (3016723, 3, 8554, None), (43534077, 7.14, 8753, None)]
    tables = {
        "visit_detail": [
            {"visit_detail_id": id, "person_id": who, "visit_occurrence_id": who, "visit_detail_concept_id": concept}
            | {"visit_detail_start_datetime": at(start * HOUR), "visit_detail_end_datetime": at(end * HOUR)}
            | {"care_site_id": who}
            for id, who, concept, start, end in places
        ],
        "care_site": [{"care_site_id": 3, "care_site_name": "IPS 2"}],
        "visit_occurrence": [
            {"visit_occurrence_id": who, "visit_end_date": at(end * HOUR).date(), "visit_end_datetime": at(end * HOUR)}
            | {outcome: concept}
            for who, end, concept in ((1, 40, None), (2, 20, 4216643), (3, 30, 0))
        ],
        "person": [
            {"person_id": who, "gender_concept_id": sex, "year_of_birth": 2090, "month_of_birth": month}
            for who, sex, month in ((1, 8532, 1), (2, 8507, 6), (3, 0, None))
        ],
        "death": [{"person_id": who, "death_date": at(end * HOUR).date()} for who, end in ((1, 40), (2, 20))],
        "measurement": [
            {
                "person_id": 1,
                "measurement_concept_id": concept,
                "measurement_date": at(0).date(),
                "measurement_time": "15:30",
            }
            | {"value_as_number": float(value), "unit_concept_id": unit, "measurement_source_value": source}
            for concept, value, unit, source in measured
        ],
    }
    folder.mkdir(exist_ok=True)
    for name, rows in (tables | more).items():
        getattr(pl.DataFrame(rows), f"write_{suffix}")(folder / f"{name.upper()}.{suffix}")
    if mapping:
        (folder / "mapping.yaml").write_text(yaml.safe_dump(mapping))
    return run("omop", folder, folder / "out")


@pytest.mark.parametrize(("version", "suffix"), [("5.3", "csv"), ("5.4", "parquet")])
def test_omop_needs_no_mapping_for_its_stays_deaths_and_standard_concepts(tmp_path, caplog, version, suffix):
    built = omop(tmp_path, version, suffix)
    assert built.stays.select(
        "stay_id", "los_hours", "age", "sex", "died_icu", "died_hospital", "death_minute"
    ).rows() == [
        (11, 40, 60, "Female", True, True, 40 * HOUR),
        (21, 12, 59, "Male", False, True, 20 * HOUR),
    ]
    assert built.hourly.filter(stay_id=11, hour=1).select("hr", "crea", "temp", "bun").row(0) == pytest.approx(
        (80, 1, 37, 20), abs=0.01
    )
    assert built.table("quality.csv").filter(reason="not mapped")["variable"].to_list() == ["source:k_poc"]
    assert built.dropped("unknown unit") == 1 and "units: {crea: {'%'" in caplog.text
    assert check([built.dataset])


def test_an_omop_mapping_adds_local_codes_icus_and_antibiotics(tmp_path):
    drugs = [(5, None, "IV"), (5, None, "ophthalmic"), (6, None, "IV"), (0, "Meropenem 1 g", None)]
    exposures = [
        {"person_id": 1.0, "drug_concept_id": concept, "drug_exposure_start_datetime": at(minute)}
        | {"drug_source_value": source, "route_source_value": route}
        for minute, (concept, source, route) in enumerate(drugs)
    ]
    concepts = [
        {"concept_id": id, "concept_name": name, "domain_id": "Drug"}
        for id, name in ((5, "vancomycin"), (6, "heparin"))
    ]
    mapping = {"omop": {"icu": "ips 2"}, "variables": {"k": "source:K_POC", "antibiotic": "*", "temp": None}}
    built = omop(tmp_path, "5.4", "csv", mapping, drug_exposure=exposures, concept=concepts)
    assert built.stays.select("stay_id", "died_icu", "died_hospital").row(2) == (31, False, False)
    assert (built.values("k"), built.values("hr"), built.values("temp")) == ({1: 4.1}, {1: 80}, {})
    assert sorted(built.events("abx")["minute"]) == [0, 3]


def test_omop_without_an_icu_says_what_to_list(tmp_path):
    ward = {"visit_detail_id": 1, "person_id": 1, "visit_occurrence_id": 1, "visit_detail_concept_id": 77}
    ward |= {"visit_detail_start_datetime": at(0), "visit_detail_end_datetime": at(DAY)}
    with pytest.raises(InputError, match=r"commonest concepts are 77\. .* omop: \{icu: "):
        omop(tmp_path, "5.4", "csv", visit_detail=[ward])
    assert omop(tmp_path, "5.4", "csv", {"omop": {"icu": [77]}}, visit_detail=[ward]).stays.height == 1


def clif_patient():
    """Goes from the ICU to theatre and back, then to a ward, and dies in a second ICU stay."""
    from clifpy.schemas import load_schema

    def table(name, rows, **same):
        kinds = {"DATETIME": pl.Datetime("us", "UTC"), "DATE": pl.Date, "VARCHAR": pl.String, "INT": pl.Int64}
        wanted = {
            each["name"]: kinds.get(each["data_type"], pl.Float64) for each in load_schema(name, "2.1")["columns"]
        }
        rows = [
            {
                key: at(value).replace(tzinfo=UTC) if key.endswith("dttm") else value
                for key, value in ({"hospitalization_id": "H"} | same | row).items()
            }
            for row in rows
        ]
        return name, pl.DataFrame(rows, schema=wanted)

    places = [("ed", -5, 0), ("icu", 0, 10), ("procedural", 10, 14), ("icu", 14, 30), ("ward", 30, 50), ("icu", 50, 60)]
    lab = {"lab_category": "creatinine", "lab_collect_dttm": 30, "lab_result_dttm": 130, "reference_unit": "mg/dL"}
    rates = [(HOUR, 8, "start"), (9 * HOUR, 16, "dose_change"), (10 * HOUR + 30, 16, "stop")]
    doses = [(5, "vancomycin", "CMS_sepsis_qualifying_antibiotics", "given"), (7, "fentanyl", "analgesia", "given")]
    doses += [(6, "vancomycin", "CMS_sepsis_qualifying_antibiotics", "not_given")]
    return dict(
        [
            table("patient", [{"patient_id": "P", "sex_category": "Female", "race_category": "Asian"}]),
            table(
                "hospitalization",
                [
                    {
                        "patient_id": "P",
                        "discharge_dttm": 61 * HOUR,
                        "age_at_admission": 70,
                        "discharge_category": "Expired",
                    }
                ],
            ),
            table(
                "adt",
                [
                    {"location_category": place, "in_dttm": start * HOUR, "out_dttm": end * HOUR}
                    for place, start, end in places
                ],
                hospital_id="A",
            ),
            table(
                "vitals",
                [
                    {"vital_category": "weight_kg", "vital_value": 80},
                    {"vital_category": "heart_rate", "vital_value": 90},
                ],
                recorded_dttm=0,
            ),
            table("labs", [{"lab_value": "<0.2"}, {"lab_value": "9", "lab_specimen_category": "urine"}], **lab),
            table(
                "patient_assessments",
                [{"assessment_category": f"gcs_{part}"} for part in ("eye", "verbal", "motor")],
                recorded_dttm=0,
                numerical_value=3,
            ),
            table(
                "respiratory_support",
                [
                    {"recorded_dttm": 0, "device_category": "IMV", "fio2_set": 0.4},
                    {"recorded_dttm": 90, "device_category": "Room Air"},
                ],
            ),
            table(
                "medication_admin_continuous",
                [
                    {"admin_dttm": minute, "med_dose": dose, "mar_action_category": action}
                    for minute, dose, action in rates
                ],
                med_category="norepinephrine",
                med_group="vasoactives",
                med_dose_unit="mcg/min",
            ),
            table(
                "medication_admin_intermittent",
                [
                    {"admin_dttm": minute, "med_category": drug, "med_group": group, "mar_action_category": action}
                    for minute, drug, group, action in doses
                ],
            ),
        ]
    )


def test_clif_needs_no_mapping(tmp_path):
    built = run("clif", standards.write_clif(clif_patient(), tmp_path / "raw"), tmp_path / "out")
    assert built.stays.select(
        "stay_id", "los_hours", "died_icu", "died_hospital", "stay_number", "hospital"
    ).rows() == [
        ("H-1", 30, False, True, 1, "A"),
        ("H-2", 10, True, True, 2, "A"),
    ]
    values = {
        name: built.values(name, "H-1") for name in ("hr", "crea", "gcs", "fio2", "ventilation", "norepinephrine")
    }
    assert {name: {hour: value for hour, value in hours.items() if value} for name, hours in values.items()} == {
        **{"hr": {0: 90}, "crea": {2: 0.2}, "gcs": {0: 9}, "fio2": {0: 40}, "ventilation": {0: 1, 1: 1}},
        "norepinephrine": dict.fromkeys(range(1, 9), 0.1) | {9: 0.2, 10: 0.2},
    }
    assert built.events("abx").filter(stay_id="H-1")["minute"].to_list() == [5]
    assert check([built.dataset])


def test_the_clif_mapping_has_only_the_consortiums_categories_and_units():
    from clifpy.schemas import load_schema

    tables = [(name, version) for name in listed("clif")["tables"] for version in ("2.1", "3.0")]
    schemas = {table: load_schema(*table) for table in tables if table != ("output", "2.1")}
    columns = [column for schema in schemas.values() for column in schema["columns"]]
    known = {plain(str(word)) for each in columns for word in (each["name"], *each.get("permissible_values", ()))}
    items = load_mapping(bundled.CONFIG / "mappings/clif.yaml", "clif").items
    assert items.keys() <= known
    for name, unit in (
        schemas["labs", "3.0"]["lab_reference_units"] | schemas["labs", "2.1"]["lab_reference_units"]
    ).items():
        if name in items:
            variable, item = items[name]
            assert conversion(variable, unit) == conversion(variable, item.unit) is not None, name


def test_a_clif_dataset_without_a_drugs_rows_does_not_say_that_none_ran(tmp_path):
    tables = {name: rows for name, rows in clif_patient().items() if "medication" not in name}
    assert run("clif", standards.write_clif(tables, tmp_path / "raw"), tmp_path / "out").values("norepinephrine") == {}


@pytest.fixture(scope="module")
def demo(reference, tmp_path_factory):
    return run("mimic_iv", reference / "data/mimic-iv-demo", tmp_path_factory.mktemp("demo"))


def by_admission(built, table, *columns):
    return (
        table.join(built.stays.select("stay_id", "admission_time"), on="stay_id")
        .select("admission_time", *columns)
        .sort(pl.all())
    )


def read_back(built, kind, folder):
    built.samples(kind)
    export(built.folder / "stays.parquet", built.folder / kind / "samples.parquet", folder / "meds")
    for path in (folder / "meds/data").iterdir():
        rows = pq.read_table(path)
        meds.DataSchema.validate(rows)
        assert (order := pl.DataFrame(rows).select("subject_id", "time")).equals(order.sort(pl.all()))
    meds.CodeMetadataSchema.validate(pq.read_table(folder / "meds" / meds.code_metadata_filepath))
    meds.DatasetMetadataSchema.validate(json.loads((folder / "meds" / meds.dataset_metadata_filepath).read_text()))
    again = run("meds", folder / "meds", folder / "again")
    assert_frame_equal(again.hourly, built.hourly, rel_tol=1e-6, abs_tol=2e-6)  # MEDS keeps seven digits
    same = ["stay_id", "los_minutes", "sex", "died_icu", "unit"]
    assert_frame_equal(again.stays.select(same), built.stays.select(same))
    return again


def test_the_demo_exported_to_meds_reads_back_to_the_same_hourly_table(demo, tmp_path, monkeypatch):
    monkeypatch.setattr("icubench.tasks.export_events._ROWS_PER_FILE", 100_000)
    assert check([read_back(demo, "aki", tmp_path).dataset])
    assert [name for name in BUNDLED if not demo.hourly[name].count()] == ["methb"]


def test_revisions_and_uncharted_drugs_survive_the_export(tmp_path):
    results = [(600, "Crea", value, {"result_time": at(known)}) for value, known in ((7, 610), (1, 800))]
    revised = exported(tmp_path / "a", results, variables={"crea": {"name": "Crea", "unit": "mg/dL"}})
    assert read_back(revised, "mortality", tmp_path / "a").values("crea") == {10: 7, 13: 1}
    drug = {"infusionoffset": 60, "drugname": "Norepinephrine (mcg/kg/min)", "drugrate": "99"}
    eicu = eicu_stays(tmp_path / "b", [{}, {"patientunitstayid": 2, "hospitalid": 2}], infusiondrug=[drug])
    again = read_back(eicu, "mortality", tmp_path / "b")
    assert (len(again.values("norepinephrine", 1)), again.values("norepinephrine", 2)) == (99, {})


def test_a_lab_is_exported_at_the_time_of_its_result(tmp_path):
    built = exported(tmp_path, [(0, "K", 4, {"result_time": at(90)})], variables={"k": "K"})
    read_back(built, "mortality", tmp_path)
    row = pl.read_parquet(tmp_path / "meds/data").filter(code="k").row(0, named=True)
    assert (row["time"], row["time"] - row["draw_time"]) == (at(90), timedelta(minutes=90))


def through(source, reference, folder):
    if source == "meds":
        return run("meds", reference / "data/mimic-iv-demo-meds", folder, mapping="mimic_iv_meds")
    if source == "omop":
        return run("omop", standards.as_omop(reference, folder / "raw"), folder / "out")
    return run("clif", standards.write_clif(standards.clif_tables(reference), folder / "raw"), folder / "out")


def divided_otherwise(source, reference):
    """The stays of admissions whose transfers do not give MIMIC's own ICU stays. MEDS names those itself."""
    stays, moves = (standards.raw(reference / "data/mimic-iv-demo", name) for name in ("icustays", "transfers"))
    times = stays.sort("intime").with_columns(pl.col("intime", "outtime").str.to_datetime())
    pause = (pl.col("intime") - pl.col("outtime").shift()).over("hadm_id").dt.total_minutes()
    # OMOP's stays are joined across an hour, and CLIF's also across a trip to theatre.
    admissions = times.filter(pause <= {"meds": -1, "omop": 60, "clif": 120}[source])["hadm_id"].to_list()
    if source == "omop":  # its concepts do not count these as ICUs
        admissions += moves.filter(pl.col("careunit").is_in(["Neuro Stepdown", "Neuro Intermediate"]))[
            "hadm_id"
        ].to_list()
    return stays.filter(pl.col("hadm_id").is_in(admissions))["stay_id"].cast(pl.Int64).implode()


@pytest.mark.parametrize(("source", "stays", "alike"), [("omop", 138, 133), ("clif", 138, 134), ("meds", 140, 140)])
def test_the_demo_gives_the_same_stays_deaths_and_vital_signs_in_each_standard(
    reference, demo, tmp_path, source, stays, alike
):
    built = through(source, reference, tmp_path)
    columns = ["admission_time", "los_minutes", "age", "sex", "died_icu", "died_hospital"]
    same = demo.stays.join(built.stays, on=columns, how="semi")
    assert (built.stays.height, same.height) == (stays, alike)
    assert demo.stays.join(same, on="stay_id", how="anti")["stay_id"].is_in(divided_otherwise(source, reference)).all()

    def deaths(of):
        died = pl.col("admission_time") + pl.duration(minutes="death_minute")
        return sorted(of.stays.filter("died_icu").select(died).to_series())

    # OMOP has only the day of some deaths.
    assert max(abs(a - b) for a, b in zip(deaths(built), deaths(demo), strict=True)) < timedelta(days=1)
    shared = pl.col("admission_time").is_in(same["admission_time"].implode())
    ours, theirs = (by_admission(each, each.hourly, "hour", *VITALS).filter(shared) for each in (demo, built))
    # Only the reader of MIMIC itself takes 97.2 °C for Fahrenheit.
    rescaled = ours["temp"].is_not_null() & theirs["temp"].is_null()
    assert rescaled.sum() <= demo.table("quality.csv").filter(variable="temp", reason=RESCALED)["rows"].sum()
    assert_frame_equal(theirs, ours.with_columns(pl.when(~rescaled).then("temp")), rel_tol=1e-6)

    def labs(of):
        # In the MEDS demo, these five lack their results such as <0.01.
        names = set(LABS) - {"tnt", "bili", "ckmb", "alt", "ptt"} if source == "meds" else ("crea", "plt")
        rows = by_admission(of, of.events(*names), "variable", "minute", pl.col("value").round(4))
        # OMOP takes a lab at midnight for one without a time, and places it in the day's last minute.
        clock = (pl.col("admission_time") + pl.duration(minutes="minute")).dt.strftime("%H:%M")
        timed = ~clock.is_in(["23:58", "23:59", "00:00"]) | (source != "omop")
        return rows.filter(shared, timed, pl.col("minute").is_between(0, DAY)).unique(maintain_order=True)

    assert labs(built).join(labs(demo), on=labs(demo).columns, how="anti").rows() == []
    assert labs(demo).join(labs(built), on=labs(demo).columns, how="anti").rows() == []
    if source == "meds":
        others = ["stay_id", "hour", "gcs", "height", "weight", "phenylephrine", "vasopressin"]
        # MEDS's mapping takes neither BiPAP's pressures nor the rows of an extubation.
        assert (built.hourly["ventilation"] != demo.hourly["ventilation"]).mean() < 0.002
        assert_frame_equal(built.hourly.select(others), demo.hourly.select(others), rel_tol=1e-6)
        # Only the reader of MIMIC itself takes the irrigant from what a bladder's irrigation returns.
        output = standards.raw(reference / "data/mimic-iv-demo", "outputevents")
        irrigated = output.filter(itemid="227489")["stay_id"].cast(pl.Int64).implode()
        urine = [each.hourly.filter(~pl.col("stay_id").is_in(irrigated)).select("urine") for each in (built, demo)]
        assert_frame_equal(*urine, rel_tol=1e-6)
