# The dialogue task of HALIE (Lee et al., 2023; stanford-crfm/halie, Apache-2.0): typed chats with
# four language models, rated by the crowd workers who had them. Copy this file to study.yaml, and
# put event_blocks.csv and survey_responses.csv into inbox/halie/.
title: HALIE dialogues

instruments:
  halie:
    items: {quality: Quality of the whole dialogue}
    low: 1
    high: 5
    scales:
      quality: [quality]

sources:
  # A row holds both speakers, and has a duration but no timestamp.
  - files: halie/event_blocks.csv
    kind: turns
    columns:
      student_id: worker_id
      dialogue_id: session_id
      turn: turn_id
      corpus: model
      student_text: user_input
      tutor_text: model_completion
      seconds: elapsed_time
    duration_unit: minutes

  # The dialogue's rating sits among the ratings of single turns.
  - files: halie/survey_responses.csv
    kind: surveys
    columns: {student_id: worker_id, dialogue_id: session_id}
    where: {turn_id: -1}
