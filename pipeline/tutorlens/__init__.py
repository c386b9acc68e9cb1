"""Tables, PARADISE models and questionnaire analysis for spoken and typed tutors."""
