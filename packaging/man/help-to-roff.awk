# Turns --help, as packaging/help_formatter.hpp lays it out, into roff. The variable `part` chooses
# what is printed:
#   options   the options, with a subheading for each further group of them
#   examples  the examples
#   command   all of a subcommand's help, as a subsection
#   names     the names of the subcommands, as plain text

function escaped(text) {
  gsub(/\\/, "\\e", text)
  gsub(/-/, "\\-", text)
  gsub(/'/, "\\(aq", text)
  gsub(/`/, "\\(ga", text)
  return "\\&" text
}

# "-p,--port PORT" has its flags in bold and its value in italics.
function print_term(term,    flags, value) {
  gsub(/ \(Env:[^)]*\)| REQUIRED| (Excludes|Needs):.*/, "", term)
  flags = value = term
  sub(/ .*/, "", flags)
  sub(/^[^ ]*/, "", value)
  gsub(/,/, ", ", flags)
  print ".TP\n\\fB" escaped(flags) "\\fI" escaped(value) "\\fR"
}

function print_entry(line,    gap) {
  if (line ~ /^   /) {  # The description of a term too long to share its line.
    sub(/^ +/, "", line)
    print escaped(line)
    return
  }
  line = substr(line, 3)
  gap = match(line, /  +/)
  print_term(gap ? substr(line, 1, gap - 1) : line)
  if (gap && gap + RLENGTH <= length(line)) print escaped(substr(line, gap + RLENGTH))
}

function end_block() {
  if (in_example) print ".EE"
  in_example = 0
  heading = ""
}

NR == 1 { summary = $0; next }

/^Usage: / {
  if (part == "command") print ".SS " escaped(substr($0, 8)) "\n" escaped(summary)
  past_usage = 1
  next
}

/^$/ { end_block(); starts_block = 1; next }

starts_block && /^[A-Z][^.]*:$/ {
  heading = substr($0, 1, length($0) - 1)
  starts_block = 0
  if (part == "options" && heading !~ /^(Options|Subcommands|Examples)$/) print ".SS " heading
  next
}

heading == "Subcommands" {
  if (part == "names") print $1
  next
}

heading == "Examples" {
  if (part != "examples" && part != "command") next
  if (!in_example && part == "command") print ".PP\nExamples:"
  if (!in_example) print ".PP\n.EX"
  in_example = 1
  print escaped(substr($0, 3))
  next
}

heading != "" {
  if (part == "options" || (part == "command" && $1 != "-h,--help")) print_entry($0)
  next
}

# What remains is closing prose. Its pointer to the shared options is of no use in a manual.
part == "command" && past_usage && !/--help` has/ {
  if (starts_block) print ".PP"
  starts_block = 0
  print escaped($0)
}

END { end_block() }
