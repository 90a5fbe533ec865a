"""Made-up records in the forms of PhysioNet's challenges, with a signal planted in the pulse."""

import numpy as np

from icubench.sources.challenges import challenge_2012, challenge_2019


def write_psv(path, rows):
    header = challenge_2019.FORM.header
    usual = {"Age": 60, "Gender": 1, "HospAdmTime": -2, "SepsisLabel": 0}
    lines = ["|".join(str((usual | row).get(name, "NaN")) for name in header) for row in rows]
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("\n".join(["|".join(header), *lines, ""]))


def write_2019(folder, stays=60, seed=0):
    random = np.random.default_rng(seed)
    for hospital in challenge_2019.HOSPITALS.values():
        for number, stay in enumerate(hospital.records[:stays]):
            first, last = int(random.integers(1, 4)), int(random.integers(20, 40))
            turns = last - 9 if number % 3 == 0 else 999
            rows = [
                {"ICULOS": hour, "SepsisLabel": int(hour >= turns), "Age": 20 + number % 70}
                | {
                    "HR": round(random.normal(115 if hour >= turns - 3 else 80, 8)),
                    "Resp": int(random.integers(10, 26)),
                }
                | ({"Lactate": round(random.uniform(1, 4), 1)} if random.random() < 0.2 else {})
                for hour in range(first, last + 1)
            ]
            write_psv(folder / hospital.folder / f"p{stay:06}.psv", rows)
    return folder


def write_set(folder, name, records):
    """`records` has each id's death, and its lines after the descriptors."""
    (folder / f"set-{name}").mkdir(parents=True, exist_ok=True)
    outcomes = [",".join(challenge_2012.OUTCOMES.header)]
    for stay, (died, lines) in records.items():
        described = {"RecordID": stay, "Age": 54, "Gender": 0, "Height": -1, "ICUType": 4, "Weight": -1}
        head = ["Time,Parameter,Value", *(f"00:00,{key},{value}" for key, value in described.items())]
        (folder / f"set-{name}/{stay}.txt").write_text("\n".join([*head, *lines, ""]))
        outcomes.append(f"{stay},6,1,5,{3 if died else -1},{died}")
    (folder / f"Outcomes-{name}.txt").write_text("\n".join([*outcomes, ""]))
    return folder


def write_2012(folder, stays=60, seed=0):
    random = np.random.default_rng(seed)
    for first, name in ((132_000, "a"), (142_000, "b")):
        records = {}
        for number in range(stays):
            pulse = random.normal(110 if (died := int(number % 4 == 0)) else 80, 8, 48).round()
            records[first + number] = died, [f"{hour:02}:30,HR,{value:g}" for hour, value in enumerate(pulse)]
        write_set(folder, name, records)
    return folder
