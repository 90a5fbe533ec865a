# OMOP CDM 5.3 and 5.4. The ids are those of the mappings of OHDSI/MIMIC, AmsterdamUMC/AMSTEL and BlendedICU.

# The tables that are read, and from our name for each column to theirs.
tables:
  visit_detail:
    columns: {stay_id: visit_detail_id, visit: visit_occurrence_id, patient_id: person_id, concept: visit_detail_concept_id,
      intime: visit_detail_start_datetime, outtime: visit_detail_end_datetime}
    optional: {site: care_site_id, source: visit_detail_source_value}
  visit_occurrence:
    required: true
    columns: {visit: visit_occurrence_id, end_date: visit_end_date}
    optional: {hospital_end: visit_end_datetime, outcome: discharged_to_concept_id, outcome_5_3: discharge_to_concept_id,
      patient_id: person_id, concept: visit_concept_id, intime: visit_start_datetime, site: care_site_id,
      source: visit_source_value}
  person:
    required: true
    columns: {patient_id: person_id, sex: gender_concept_id, year: year_of_birth}
    optional: {month: month_of_birth, day: day_of_birth, race: race_source_value}
  death:
    required: true
    columns: {patient_id: person_id, death_date: death_date}
    optional: {death: death_datetime}
  care_site:
    columns: {site: care_site_id, unit: care_site_name}
    optional: {service: place_of_service_concept_id}
  concept:
    columns: {concept: concept_id, drug: concept_name, domain: domain_id}
  measurement:
    required: true
    columns: {owner: person_id, concept: measurement_concept_id, date: measurement_date, value: value_as_number}
    optional: {time: measurement_datetime, clock: measurement_time, source: measurement_source_value,
      source_concept: measurement_source_concept_id, unit_concept: unit_concept_id, unit: unit_source_value,
      written: value_source_value}
  observation:
    columns: {owner: person_id, concept: observation_concept_id, time: observation_datetime, value: value_as_number}
    optional: {source: observation_source_value, source_concept: observation_source_concept_id,
      unit_concept: unit_concept_id, unit: unit_source_value, written: value_as_string, date: observation_date}
  drug_exposure:
    columns: {owner: person_id, concept: drug_concept_id}
    optional: {end_time: drug_exposure_end_datetime, source: drug_source_value, source_concept: drug_source_concept_id,
      time: drug_exposure_start_datetime, date: drug_exposure_start_date, route: route_source_value,
      route_concept: route_concept_id}
  procedure_occurrence:
    columns: {owner: person_id, concept: procedure_concept_id, time: procedure_datetime}
    optional: {end_time: procedure_end_datetime, source: procedure_source_value, source_concept: procedure_source_concept_id}
  device_exposure:
    columns: {owner: person_id, concept: device_concept_id, time: device_exposure_start_datetime}
    optional: {end_time: device_exposure_end_datetime, source: device_source_value, source_concept: device_source_concept_id}

# Intensive care; an inpatient critical care facility; any, medical, surgical, cardiac, trauma and neurological ICU.
# Not 4160026: BlendedICU means a mixed ICU by it, and OHDSI/MIMIC a ward.
icu: [32037, 581379, 4148981, 40481392, 4305366, 4149943, 763903, 4148496]
# Routes that treat one place: eye, within the eye, ear, nose, skin, airways, vagina, and a catheter's lock.
local_routes: [40549429, 4184451, 4157760, 4302785, 4023156, 4262914, 4263689, 45956874, 40486069, 4057765, 35631981]
# What ETLs write as the unit of a row that has none.
no_units: [none, geen]
died: 4216643
sex: {8507: Male, 8532: Female}
units: {8482: pH, 8888: /mm3, 8961: 10^3/mm3,
  8483: bpm, 8504: g, 8510: units, 8519: L, 8523: ratio, 8541: /min, 8554: '%', 8555: s, 8564: pg, 8582: cm,
  8583: fL, 8587: mL, 8636: g/L, 8645: U/L, 8647: /uL, 8713: g/dL, 8725: ng/L, 8748: ug/L, 8749: umol/L, 8751: mg/L,
  8753: mmol/L, 8784: /uL, 8785: /mm3, 8840: mg/dL, 8842: ng/mL, 8845: pg/mL, 8848: K/uL, 8859: ug/mL, 8876: mmHg,
  8923: IU/L, 9289: °F, 9327: inch, 9444: 10^9/L, 9529: kg, 9557: mEq/L, 586323: °C, 710189: amol, 720868: fraction,
  44777566: score, 44777590: cmH2O, 44777602: kPa, 44777613: mL/h}
