# The tables of CLIF 2.1 and 3.0 that are read, and from our name for each column to theirs.
tables:
  adt:
    required: true
    columns: {visit: hospitalization_id, intime: in_dttm, outtime: out_dttm, place: location_category}
    optional: {hospital: hospital_id, unit: location_type}
  hospitalization:
    required: true
    columns: {visit: hospitalization_id, patient_id: patient_id, hospital_end: discharge_dttm, age: age_at_admission,
      outcome: discharge_category}
    optional: {admission_type: admission_type_category}
  patient:
    required: true
    columns: {patient_id: patient_id, sex: sex_category, death: death_dttm}
    optional: {race: race_category}
  vitals:
    required: true
    columns: {owner: hospitalization_id, time: recorded_dttm, name: vital_category, value: vital_value}
  labs:
    columns: {owner: hospitalization_id, time: lab_collect_dttm, result_time: lab_result_dttm, name: lab_category,
      value: lab_value, unit: reference_unit}
    optional: {number: lab_value_numeric, specimen: lab_specimen_category}
  patient_assessments:
    columns: {owner: hospitalization_id, time: recorded_dttm, name: assessment_category, value: numerical_value}
  respiratory_support:
    columns: {owner: hospitalization_id, time: recorded_dttm, device: device_category, fio2: fio2_set}
    optional: {mode: mode_category}
  medication_admin_continuous:
    columns: {owner: hospitalization_id, time: admin_dttm, name: med_category, value: med_dose, unit: med_dose_unit,
      action: mar_action_category}
    optional: {outcome: mar_action_group, route: med_route_category}
  medication_admin_intermittent:
    columns: {owner: hospitalization_id, time: admin_dttm, name: med_group, drug: med_category,
      action: mar_action_category}
    optional: {outcome: mar_action_group}
  microbiology_culture:
    columns: {owner: hospitalization_id, time: collect_dttm}
    optional: {name: method_category}
  output:
    columns: {owner: hospitalization_id, time: recorded_dttm, name: output_group, value: output_volume}

# Categories, with a space for each run of marks, so that 2.1's and 3.0's spellings meet.
blood: [blood plasma serum, plasma blood, blood, plasma, serum, whole blood]
ventilators: [imv, nippv, cpap]
ventilator_modes: [assist control volume control, acvc, pressure control, pressure regulated volume control, prvc, simv,
  pressure support cpap, ps or cpap, volume support, aprv]
no_outcome: [still admitted, missing]
