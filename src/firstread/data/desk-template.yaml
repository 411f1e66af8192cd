# Edit freely, then run `firstread check` on this folder. The examples are in examples.jsonl.
format: 1
name: $name
timezone: UTC  # Of due times and business hours, as in Europe/London or America/Chicago.

main_fact: label

facts:
  label:
    description: What the ticket is about.
    # The phrases were found in the examples, and serve the keywords reader.
    values:
$values

reader:
  # Downloaded from Hugging Face at the first training. Remove the line to use words alone.
  encoder: $encoder
  tokens: 128  # How much of a long ticket the encoder reads. More is slower.

queues:
$queues

refusal: $refusal

# The most urgent comes first.
priorities: [urgent, high, normal, low]

# For business hours, remove the # from these three lines, and from the plan's calendar below.
#calendars:
#  office:
#    hours: {mon-fri: "09:00-17:00"}

# With a calendar only open hours count, so 24 is three working days.
plans:
  everyone:
    #calendar: office
    hours: {urgent: 1, high: 4, normal: 24, low: 72}
default_plan: everyone

# The first that matches decides.
queue_rules:
  - id: abstain_unreadable
    when: {unreadable: true}
    queue: $refusal

  - id: confidence_floor
    when:
      - confidence_below: 0.55
      - label: null
    queue: $refusal
    because: the reader is not sure enough

  - id: by_label
    table:
$rows

# The first that matches decides, so new rules go above everything_else.
priority_rules:
  #- id: everyone_is_affected
  #  when: {mentions: [outage, nobody can]}
  #  priority: urgent
  - id: everything_else
    priority: normal

# `firstread review` uses its usual floors, and the usual grades for these priorities: urgent for a
# loss, refund or cancellation; high for a hard ticket; low for a trifle; otherwise normal.
# review:
#   floors: {theme_tickets: 5, rule_outcomes: 3, mismatches: 3}
#   tolerance: 0.15
