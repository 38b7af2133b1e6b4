# The suite fails if any other scenario fails, or if one of these passes.
server:
  # These call the suite's own fixture tools, resources and prompts.
  - tools-call-image
  - tools-call-audio
  - tools-call-embedded-resource
  - tools-call-mixed-content
  - tools-call-with-logging
  - tools-call-with-progress
  - tools-call-sampling
  - tools-call-elicitation
  - json-schema-2020-12
  - elicitation-sep1034-defaults
  - elicitation-sep1330-enums
  - resources-read-text
  - resources-read-binary
  - resources-templates-read
  - prompts-get-simple
  - prompts-get-with-args
  - prompts-get-embedded-resource
  - prompts-get-with-image
  # Fermiac does not advertise logging, completions or subscriptions.
  - logging-set-level
  - completion-complete
  - resources-subscribe
  - resources-unsubscribe
